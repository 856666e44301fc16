// Calls each function of a master's API, so that one which is not exported fails to link. Prints
// the program that its workers run.

#include <firstk/firstk.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <source_location>

namespace {

void expect(bool holds, std::source_location place = std::source_location::current()) {
  if (!holds) throw std::logic_error("line " + std::to_string(place.line()) + " does not hold");
}

void multiply(firstk::Cluster& cluster) {
  const Eigen::MatrixXd a = Eigen::MatrixXd::Random(40, 30);
  const Eigen::VectorXd x = Eigen::VectorXd::Random(30);
  expect(cluster.multiply(a, x).isApprox(a * x));

  firstk::CodedMatrix m =
      cluster.distribute(a, {.scheme = "polynomial", .split = firstk::Split{1, 1, 1}});
  m.reencode({2, 1, 1});
  expect((m * x).isApprox(a * x) && m.rows() == 40 && m.cols() == 30);
  expect(m.split()->text() == "2,1,1");
  m.reencode_auto();

  bool refused = false;
  try {
    std::ignore = cluster.multiply(a, a);
  } catch (const firstk::InputError&) {
    refused = true;
  }
  expect(refused);
}

void train(firstk::Cluster& cluster) {
  std::ofstream("rows.csv") << "size,kind\n1,small\n2,small\n8,large\n9,large\n";
  const firstk::Dataset data = firstk::Dataset::read("rows.csv");
  expect(data.rows() == 4 && data.features() == 1 && data.warnings().empty());
  cluster.train(data).model.save("model.json");

  const firstk::Model model = firstk::Model::from_json(firstk::Model::load("model.json").to_json());
  const firstk::Prediction known = predict(model, firstk::Dataset::read_for(model, "rows.csv"));
  expect(known.metrics->text().starts_with("accuracy 1"));
  const Eigen::MatrixXd chances =
      predict(model, firstk::Dataset(Eigen::MatrixXd::Constant(1, 1, 5))).probabilities;
  expect(std::abs(chances(0, 0) - 0.5) < 1e-6);
}

}  // namespace

int main() try {
  firstk::Cluster cluster({.workers = 3, .tolerate = 1});
  multiply(cluster);
  train(cluster);
  expect(cluster.address().starts_with("127.0.0.1:") && !cluster.trace().empty());

  const firstk::Report report = firstk::Report::from_json(cluster.report().to_json());
  const std::string process = "/proc/" + std::to_string(report.workers.at(0).pid) + "/exe";
  std::puts(std::filesystem::read_symlink(process).c_str());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
