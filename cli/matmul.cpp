#include <fmt/format.h>

#include <memory>

#include "cli/code_file.h"
#include "cli/command.h"
#include "cli/job.h"
#include "cli/matrix_input.h"
#include "cli/reader.h"
#include "lib/base/fail.h"
#include "lib/io/matrix_file.h"
#include "master/jobs/matmul/multiply.h"
#include "master/jobs/matmul/spread_matrix.h"
#include "master/jobs/matmul/spread_product.h"
#include "master/jobs/polynomial/splits.h"
#include "master/schemes/own_code.h"

namespace firstk::cli {
namespace {

struct MatmulArguments {
  FactorArguments factors;
  MultiplyOptions multiply;
  std::string read_on;
  JobArguments job;
};

MatrixFormat format_of(const std::string& output) {
  const bool stream = output.empty() || output == "/dev/stdout" || output == "/dev/null";
  return stream ? MatrixFormat::matrix_market : format_of_output(output);
}

struct Outcome {
  Block product;
  bool one_dimensional = false;
  /// What was read before the workers started. Only parsing a text shows its shape.
  Seconds opened_in = 0;
};

/// Throws InputError where there is no such product, or no room for it.
void check_product(Job& job, const MatmulArguments& arguments, const OpenInput& a,
                   const OpenInput& b) {
  check_shapes(a.shape(), a.name(), b.shape(), b.name(), arguments.multiply.power,
               {!a.file.one_dimensional, !b.file.one_dimensional});
  Shape result = result_shape(a.shape(), b.shape());
  if (ProductMethod(arguments.multiply).gf256) result.element = Element::gf256;
  require_room(job.output(), format_of(arguments.job.output), result);
}

Outcome read_on_master(Job& job, const MatmulArguments& arguments, const ProductMethod& method) {
  const Time opening = steady_time();
  auto [a, b] = arguments.factors.open(job.console());
  const Seconds opened_in = steady_time() - opening;
  check_product(job, arguments, a, b);
  // An impossible split is refused before the files are read.
  if (method.polynomial) first_code(method, job.settings(), a.shape(), b.shape());

  Session& session = job.start();
  const Time start = session.now();
  Factor left = a.load();
  const Factor right = b.load();
  session.record_phase(Recorder::Phase::read, start);
  return {multiply(session, std::move(left), right, arguments.multiply),
          a.file.one_dimensional || b.file.one_dimensional, opened_in};
}

// The master reads B, unless the product is AᵀA.
Outcome read_on_workers(Job& job, const MatmulArguments& arguments, const ProductMethod& method) {
  const FactorArguments& factors = arguments.factors;
  check_spread_method(method, factors.a.transpose);
  const bool is_gram = factors.a.path == factors.b.path && factors.a.transpose &&
                       !factors.b.transpose && arguments.multiply.power == 1 &&
                       factors.read_options(0) == factors.read_options(1);
  Session& session = job.start();
  const Time start = session.now();
  SpreadInput input(session, InputFiles{factors.a.path, factors.read_options(0), InputUse::factor});
  OpenInput b = is_gram ? OpenInput{factors.b, {input.shape()}} : factors.open(job.console(), 1);
  check_product(job, arguments, {factors.a, {input.shape()}}, b);
  const Factor right = is_gram ? spread_factor(input, false) : b.load();
  Factor left = spread_factor(input, factors.a.transpose);
  session.record_phase(Recorder::Phase::read, start);
  return {multiply(session, std::move(left), right, arguments.multiply), b.file.one_dimensional};
}

void run_matmul_command(MatmulArguments& arguments) {
  const MultiplyOptions& options = arguments.multiply;
  count_workers_by(options.code, arguments.job.cluster);
  const ProductMethod method(options);
  check_checkpoints(options);
  const MatrixFormat format = format_of(arguments.job.output);
  const bool on_master = reader_of(arguments.factors.a.path, arguments.read_on) == Reader::master;
  Job job(arguments.job, options.checkpoint);
  if (!options.code.empty()) check_generator(options.code, job.settings());

  const Outcome outcome = (on_master ? read_on_master : read_on_workers)(job, arguments, method);
  const Block& product = outcome.product;
  const Time start = job.session().now();
  write_matrix(job.output(), format, product, outcome.one_dimensional);
  job.session().record_phase(Recorder::Phase::write, start);
  job.finish(fmt::format("{}x{} {} product{}", product.rows, product.cols, name_of(product.element),
                         options.verify ? ", verified," : ""),
             [&](Report& report) {
               report.seconds.read += outcome.opened_in;
               report.seconds.total += outcome.opened_in;
             });
}

}  // namespace

Command matmul_command() {
  const auto arguments = std::make_shared<MatmulArguments>();
  std::vector<Option> options{
      {"A", "", &arguments->factors.a.path,
       ".npy, .npz, Matrix Market, CSV, Parquet or LIBSVM; - is standard input"},
      {"B", "", &arguments->factors.b.path, "Likewise"},
      {"-o,--output", "C", &arguments->job.output,
       "A .npy, .npz, .mtx or .csv file [Matrix Market on standard output]"},
  };
  add_options(options, option_table(arguments->multiply));
  help_of(options, "--scheme") += describe_schemes(Purpose::matmul);
  options.push_back({"--read-on", "master|workers", &arguments->read_on,
                     "Who opens A. Every worker must find it at the same path\n"
                     "[workers for a URL, else master]"});
  add_factor_options(options, arguments->factors);
  add_job_options(options, arguments->job);
  return {"matmul", "Multiply two matrices: C = A B",
          "Example:\n  firstk matmul A.npy B.npy -o C.npy --workers 8 --tolerate 2",
          std::move(options), [arguments] { run_matmul_command(*arguments); }};
}

}  // namespace firstk::cli
