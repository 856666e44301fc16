#include "python/native/options.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <pybind11/stl.h>

#include <array>

#include "lib/base/fail.h"
#include "lib/io/common/secret_file.h"
#include "lib/model/loss.h"

namespace firstk::python {
namespace {

template <class T>
constexpr const char* kind_of() {
  if constexpr (std::is_same_v<T, bool>) return "True or False";
  if constexpr (std::is_same_v<T, std::uint64_t>) return "a whole number from 0 to 2**64 - 1";
  if constexpr (std::is_same_v<T, int>) return "a whole number below 2**31";
  if constexpr (std::is_same_v<T, double>) return "a number";
  if constexpr (std::is_same_v<T, std::string>) return "a string";
  if constexpr (std::is_same_v<T, std::array<int, 3>>) return "three whole numbers (m, n, p)";
  return "a list of strings";
}

bool is_word(py::handle value, const char* word) {
  return py::isinstance<py::str>(value) && value.equal(py::str(word));
}

template <class T>
void convert(const char* name, py::handle value, T& field) try {
  if constexpr (std::is_same_v<T, std::string>) {
    if (!py::isinstance<py::str>(value) && !py::hasattr(value, "__fspath__"))
      throw py::cast_error();
    field = py::module_::import("os").attr("fsencode")(value).cast<T>();
  } else {
    // NumPy's float32 would be cut to a whole number without a word.
    if (std::is_integral_v<T> && !std::is_same_v<T, bool> && !py::hasattr(value, "__index__")) {
      throw py::cast_error();
    }
    field = value.cast<T>();
  }
} catch (const py::cast_error&) {
  fail<py::type_error>("{} is {}, and must be {}", name, py::repr(value).cast<std::string>(),
                       kind_of<T>());
}

void convert(const char* name, py::handle value, Split& split) {
  std::array<int, 3> numbers{};
  convert(name, value, numbers);
  split = {numbers[0], numbers[1], numbers[2]};
}

template <class T>
void convert(const char* name, py::handle value, std::optional<T>& field) {
  convert(name, value, field.emplace());
}

/// Takes the values out of a dictionary one by one, so that what remains is unknown.
class Reader {
 public:
  explicit Reader(const py::dict& given) : left_(given.attr("copy")()) {}

  py::object take(const char* name) {
    known_.emplace_back(name);
    return left_.attr("pop")(name, py::none());
  }

  /// The names taken so far are not for users to give.
  void hide_names() { known_.clear(); }

  template <class T>
  void read(const char* name, T& field) {
    if (const py::object value = take(name); !value.is_none()) convert(name, value, field);
  }

  void finish() const {
    if (left_.empty()) return;
    fail<py::type_error>("there is no option {}; choose from {}",
                         py::repr(left_.begin()->first).cast<std::string>(),
                         fmt::join(known_, ", "));
  }

 private:
  py::dict left_;
  std::vector<std::string_view> known_;
};

void read_checkpoint(Reader& reader, CheckpointOptions& options) {
  reader.read("checkpoint", options.directory);
  reader.read("checkpoint_every", options.every);
  reader.read("resume", options.resume);
}

template <class Options>
void read_method(Reader& reader, Options& options) {
  reader.read("scheme", options.scheme);
  reader.read("verify", options.verify);
  reader.read("field", options.field);
  reader.read("split", options.split);
  if (const py::object reencode = reader.take("reencode"); !reencode.is_none()) {
    options.reencode = split_or_auto(reencode);
    options.reencode_auto = !options.reencode;
  }
}

}  // namespace

std::optional<Split> split_or_auto(py::handle given) {
  if (is_word(given, "auto")) return std::nullopt;
  Split split;
  convert("reencode, unless it is 'auto',", given, split);
  return split;
}

ClusterOptions cluster_options(const py::dict& given) {
  Reader reader(given);
  ClusterOptions options;
  reader.read("workers", options.workers);
  reader.read("tolerate", options.tolerate);
  reader.read("threads", options.threads);
  reader.read("listen", options.listen);
  reader.read("launch", options.launch);
  reader.read("advertise", options.advertise);
  reader.read("secret", options.secret);
  reader.read("timeout", options.timeout);
  reader.read("seed", options.seed);
  reader.read("pace", options.pace);
  reader.read("straggle", options.straggle);
  reader.read("trace", options.trace);
  reader.read("worker_command", options.worker_command);

  std::string secret_file;
  reader.read("secret_file", secret_file);
  if (!secret_file.empty()) {
    if (!options.secret.empty()) fail<InputError>("give either secret or secret_file, not both");
    options.secret = read_secret(secret_file);
  }
  reader.finish();
  return options;
}

MultiplyOptions multiply_options(const py::dict& given) {
  Reader reader(given);
  MultiplyOptions options;
  read_method(reader, options);
  reader.read("power", options.power);
  read_checkpoint(reader, options.checkpoint);
  reader.finish();
  return options;
}

DistributeOptions distribute_options(const py::dict& given) {
  Reader reader(given);
  DistributeOptions options;
  read_method(reader, options);
  reader.read("columns", options.columns);
  reader.finish();
  return options;
}

TrainOptions train_options(const py::dict& given) {
  Reader reader(given);
  TrainOptions options;
  options.loss = loss_named(reader.take("loss").cast<std::string>());
  reader.read("l2", options.l2);
  reader.read("l1", options.l1);
  reader.read("fit_intercept", options.intercept);
  reader.read("solver", options.solver);
  reader.read("scheme", options.scheme);
  reader.read("tol", options.tol);
  reader.hide_names();
  reader.read("placement", options.placement);
  reader.read("wait_for", options.wait_for);
  reader.read("deadline", options.deadline);
  reader.read("slack", options.slack);
  reader.read("lookahead", options.lookahead);
  reader.read("allreduce", options.allreduce);
  reader.read("group_size", options.group_size);
  reader.read("epochs", options.epochs);
  reader.read("steps", options.steps);
  if (const py::object batch = reader.take("batch"); is_word(batch, "all")) {
    options.batch = TrainOptions::all_rows;
  } else if (!batch.is_none()) {
    convert("batch, unless it is 'all',", batch, options.batch);
  }
  reader.read("learning_rate", options.learning_rate);
  reader.read("momentum", options.momentum);
  reader.read("schedule", options.schedule);
  reader.read("verify", options.verify);
  read_checkpoint(reader, options.checkpoint);
  reader.finish();
  return options;
}

}  // namespace firstk::python
