#include <fmt/core.h>

#include <memory>

#include "cli/command.h"
#include "cli/job.h"
#include "lib/base/fail.h"
#include "lib/io/matrix_file.h"
#include "master/matmul/multiply.h"
#include "master/polynomial/splits.h"

namespace firstk::cli {
namespace {

struct Input {
  std::string path;
  bool transpose = false;
};

struct Arguments {
  Input a;
  Input b;
  MultiplyOptions multiply;
  std::string split;
  std::string reencode;
  bool no_verify = false;
  JobArguments job;
};

struct OpenInput : Input {
  enum class Side : std::uint8_t { left, right };

  OpenInput(const Input& input, Side side) : Input(input), file(open_matrix(path)) {
    // As in NumPy, a 1-D array is a row on the left and a column on the right, transposed or not.
    if (file.one_dimensional) transpose = side == Side::left;
  }

  [[nodiscard]] Shape shape() const {
    Shape shape = file.shape;
    if (transpose) std::swap(shape.rows, shape.cols);
    return shape;
  }

  [[nodiscard]] std::string name() const {
    if (file.one_dimensional) return "the 1-D " + path;
    return transpose ? "the transpose of " + path : path;
  }

  /// Lets go of the file, whose text may be large.
  Factor load() {
    const Source source = std::exchange(file.load, nullptr)();
    return {transpose ? source->transposed() : source, path, transpose};
  }

  MatrixFile file;
};

MatrixFormat format_of(const std::string& output) {
  const bool stream = output.empty() || output == "/dev/stdout" || output == "/dev/null";
  return stream ? MatrixFormat::matrix_market : format_of_output(output);
}

void run(Arguments& arguments) {
  MultiplyOptions& options = arguments.multiply;
  options.verify = !arguments.no_verify;
  if (!arguments.split.empty()) options.split = Split::parse(arguments.split);
  options.reencode_auto = arguments.reencode == "auto";
  if (!options.reencode_auto && !arguments.reencode.empty() &&
      arguments.reencode.find(',') == std::string::npos) {
    fail<InputError>("--reencode is '{}'; give auto, or a split such as 8,1,1", arguments.reencode);
  }
  if (!arguments.reencode.empty() && !options.reencode_auto)
    options.reencode = Split::parse(arguments.reencode);
  options.checkpoint = arguments.job.checkpoint;
  const ProductMethod method(options);
  check_checkpoints(options);
  const MatrixFormat format = format_of(arguments.job.output);
  Job job(arguments.job);

  OpenInput a(arguments.a, OpenInput::Side::left);
  OpenInput b(arguments.b, OpenInput::Side::right);
  const bool one_dimensional = a.file.one_dimensional || b.file.one_dimensional;
  check_shapes(a.shape(), a.name(), b.shape(), b.name(), options.power,
               {!a.file.one_dimensional, !b.file.one_dimensional});
  Shape result = result_shape(a.shape(), b.shape());
  if (method.gf256) result.element = Element::gf256;
  require_room(job.output(), format, result);
  // An impossible split is refused before the files are read.
  if (method.polynomial) first_code(method, job.settings(), a.shape(), b.shape());

  Session& session = job.start();
  Time start = session.now();
  Factor left = a.load();
  const Factor right = b.load();
  session.spent(Recorder::Phase::read, start);

  const Block product = multiply(session, std::move(left), right, options);

  start = session.now();
  write_matrix(job.output(), format, product, one_dimensional);
  session.spent(Recorder::Phase::write, start);
  job.finish(fmt::format("{}x{} {} product{}", product.rows, product.cols, name_of(product.element),
                         options.verify ? ", verified," : ""));
}

}  // namespace

Command matmul_command() {
  const auto arguments = std::make_shared<Arguments>();
  std::vector<Option> options{
      {"A", "", &arguments->a.path, "A .npy or Matrix Market file"},
      {"B", "", &arguments->b.path, "Likewise"},
      {"-o,--output", "C", &arguments->job.output,
       "A .npy or .mtx file [Matrix Market on standard output]"},
      {"--scheme", "NAME", &arguments->multiply.scheme, describe_schemes(Purpose::matmul)},
      {"--transpose-a", "", &arguments->a.transpose, "Use the transpose of A"},
      {"--transpose-b", "", &arguments->b.transpose, "Use the transpose of B"},
      {"--power", "N", &arguments->multiply.power, "C = A^N B in N rounds, with A sent once [1]"},
      {"--split", "m,n,p", &arguments->split,
       "Blocks of a polynomial code: A is m x p, and B is p x n [the finest]"},
      {"--reencode", "auto|m,n,p", &arguments->reencode,
       "Have the workers re-encode as speeds change, or once to this split"},
      {"--field", "real|gf256", &arguments->multiply.field,
       "gf256 multiplies bytes in GF(2^8), under mds or a polynomial code [real]"},
      {"--no-verify", "", &arguments->no_verify, "Skip the randomised check of the result"},
  };
  add_job_options(options, arguments->job);
  return {"matmul", "Multiply two matrices: C = A B",
          "Example:\n  firstk matmul A.npy B.npy -o C.npy --workers 8 --tolerate 2",
          std::move(options), [arguments] { run(*arguments); }};
}

}  // namespace firstk::cli
