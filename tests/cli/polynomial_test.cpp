#include "firstk/firstk.h"
#include "lib/matrix/convert.h"
#include "tests/support/errors.h"
#include "tests/support/matmul_files.h"

namespace firstk::test {
namespace {

using PolynomialCommand = MatmulFiles;

TEST_F(PolynomialCommand, ReencodesToAnotherSchemeOverTcp) {
  const std::string report = folder.path("report.json");
  Program program(
      matmul({"--scheme", "polynomial", "--workers", "6", "--split", "2,1,1", "--reencode", "2,1,2",
              "--straggle", "dead:workers=1", "--report", report}));
  ASSERT_EQ(program.finish(), 0) << program.errors();
  EXPECT_TRUE(ReferenceProduct(a, b).matches(load(c_path), "entangled"));
  EXPECT_TRUE(contains(program.errors(), {"re-encoded 1 time", "2,1,1 to 2,1,2"}));
  EXPECT_TRUE(contains(read_file(report), {"\"reencoded\"", "\"bytes\""}));
}

TEST_F(PolynomialCommand, MultipliesBytesIntoAFileOfBytes) {
  a = random_block({40, 40, Element::gf256}, random);
  b = random_block({40, 100, Element::gf256}, random);
  save(a_path, a);
  save(b_path, b);
  Program program(
      matmul({"--field", "gf256", "--scheme", "mds", "--workers", "4", "--reencode", "auto"}));
  ASSERT_EQ(program.finish(), 0) << program.errors();
  EXPECT_TRUE(contains(read_file(c_path), {"u1'"}));
  EXPECT_TRUE(ReferenceProduct(a, b).matches(to_element(load(c_path), Element::gf256)));
}

TEST(PolynomialApi, ReencodesAResidentMatrixInBothFields) {
  Cluster cluster({.workers = 6});
  const Eigen::MatrixXd a = Eigen::MatrixXd::Random(31, 20);
  const Eigen::MatrixXd x = Eigen::MatrixXd::Random(20, 3);
  CodedMatrix real = cluster.distribute(a, {.scheme = "polynomial", .split = Split{2, 1, 1}});
  real.reencode({2, 3, 1});
  EXPECT_TRUE((real * x).isApprox(a * x, 1e-10));
  EXPECT_EQ(real.split(), (Split{2, 3, 1}));
  real.reencode_auto();
  EXPECT_TRUE((real * x).isApprox(a * x, 1e-10));
  EXPECT_TRUE(fails_with<InputError>([&] { real.reencode({5, 1, 1}); }, {"6,1,1"}));
  EXPECT_TRUE(
      fails_with<InputError>([&] { cluster.distribute(a).reencode_auto(); }, {"polynomial"}));

  // In this field 2·128 = 0x1D, and 3·7 = 9.
  const Eigen::Matrix<std::uint8_t, 2, 2> bytes{{2, 0}, {1, 3}};
  const CodedMatrix exact = cluster.distribute(bytes, {.scheme = "matdot", .field = "gf256"});
  EXPECT_EQ(exact * Eigen::Vector2i(128, 7), (Eigen::Vector<std::int64_t, 2>(0x1D, 128 ^ 9)));
  EXPECT_TRUE(fails_with<InputError>([&] { return exact * Eigen::Vector2d(1, 2); }, {"GF(2^8)"}));
}

}  // namespace
}  // namespace firstk::test
