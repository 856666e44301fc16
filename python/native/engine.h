#pragma once

#include <pybind11/numpy.h>
#include <sys/types.h>

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "lib/base/at_exit.h"
#include "lib/base/fail.h"
#include "lib/base/interruption.h"
#include "master/api/cluster_engine.h"
#include "python/native/arrays.h"
#include "python/native/gil.h"

namespace firstk::python {

namespace py = pybind11;

/// A ClusterEngine behind calls that hold the GIL on entry, and release it while they work or wait.
/// `_turns.py` lets one thread in at a time; only `cancel` and `address` need no turn.
///
/// The session's own thread never takes the GIL, which it could not get while Python shuts down.
class Engine {
 public:
  using Numbers = py::array_t<double, py::array::c_style | py::array::forcecast>;

  /// `log` takes a level's name and a line.
  Engine(const py::dict& options, py::function log);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;
  ~Engine();

  py::object multiply(py::handle a, py::handle b, const py::dict& options);

  /// Keeps `a` alive until `drop`. The caller picks a new number for it.
  void distribute(int matrix, const py::object& a, const py::dict& options);
  py::object times(int matrix, const py::array& x);
  py::object split(int matrix);
  void reencode(int matrix, py::handle split);
  void drop(int matrix);

  // These three keep an input until `drop`. They return its rows, its features, its layout,
  // the features' dtype, whether the labels are strings, and whether it has offsets.
  py::tuple read(int input, const std::string& path, const py::dict& options, bool has_label);
  /// Takes a `Rows` of `_rows.py`, and keeps its features alive.
  py::tuple place(int input, py::handle given);
  /// Each partition is a handle, a host and a pid.
  py::tuple take(
      int input,
      const std::vector<std::tuple<std::string, std::string, std::uint64_t>>& partitions);

  /// Its distinct labels if they are to be classes, the weight of each, and the
  /// weight of all rows. Only the selected rows have any.
  py::tuple classes(int input, bool as_classes, const std::string& selected);
  /// Each row's label or the index of its class, and any weights.
  py::tuple targets(int input, bool as_classes);
  /// All rows times a vector, perhaps with their offsets.
  Numbers scores(int input, const Numbers& vector, bool adds_offsets);

  /// These take a `Request` of `_estimator.py`. They return the model, the steps taken, why it has
  /// not converged, and what a cross-validation has tried and chosen.
  py::tuple train(py::handle rows, const py::dict& options, py::handle request);
  py::tuple train_on(int input, std::string selected, const Numbers& class_weights,
                     const py::dict& options, py::handle request);

  /// Empty code forgets the function.
  void define(int input, std::uint64_t function, const py::bytes& code);
  /// Takes a `Call` of `_sums.py`. Returns the sum, or a worker's name and its complaint.
  py::object sum(int input, py::handle given);

  /// Both outlast `close`.
  std::string report();
  std::string trace();
  [[nodiscard]] const std::string& address() const { return address_; }

  /// Whether this is inside a call, as a signal handler or a finaliser may be.
  [[nodiscard]] bool busy() const { return busy_; }
  /// Ends the running call soon, and refuses later ones.
  void cancel() { cancelled_ = true; }
  void close();
  /// Hands the lines that have gathered to `log`.
  void flush();

 private:
  struct Placed {
    py::object memory;
    /// A matrix has an input too if it is made from that.
    std::shared_ptr<ResidentMatrix> matrix;
    std::shared_ptr<SpreadInput> input;
    std::shared_ptr<FunctionSums> sums;

    /// For a job that chooses the rows' weights or labels. It needs the cluster's turn.
    [[nodiscard]] SpreadInput& input_to_change() const {
      if (sums) sums->release_chunks();
      return *input;
    }
    void leave_workers() {
      sums.reset();
      matrix.reset();
      input.reset();
    }
  };

  /// Runs `job` without the GIL.
  template <class Job>
  auto run(Job job);
  /// The same, but only while the cluster is open.
  template <class Job>
  auto call(Job job);
  /// For what `_arrays.py` has prepared, or for an input.
  Borrowed factor(py::handle matrix, std::string name);
  py::tuple keep(int input, const std::function<InputSource()>& source, py::object memory = {});
  /// `data` runs without the GIL.
  py::tuple fit(const std::function<ClusterEngine::TrainingData()>& data, const py::dict& options,
                py::handle request);
  void keep_figures();
  void require_open() const;
  void on_progress();
  void on_log(LogLevel level, std::string_view text);

  py::function log_;
  Mutex lines_mutex_;
  std::vector<std::pair<LogLevel, std::string>> lines_ FIRSTK_GUARDED_BY(lines_mutex_);
  std::atomic<bool> cancelled_ = false;
  bool busy_ = false;
  pid_t process_;
  std::string address_;
  std::shared_ptr<ClusterEngine> cluster_;
  std::map<int, Placed> placed_;
  /// That of the call under way.
  WithoutGil* released_ = nullptr;
  /// What `close` found.
  std::optional<Report> last_report_;
  std::optional<std::string> last_trace_;
};

template <class Job>
auto Engine::run(Job job) {
  if (busy_) {
    fail<RunError>(
        "the cluster was used from within one of its own calls, as by a signal or logging "
        "handler; use it after that call has returned");
  }
  busy_ = true;
  const AtExit done([&] { busy_ = false; });
  const InterruptionScope scope([this, last = steady_time()]() mutable {
    constexpr Seconds between_looks = 0.1;
    if (steady_time() < last + between_looks) return;
    on_progress();
    last = steady_time();
  });
  WithoutGil released;
  released_ = &released;
  return job();
}

template <class Job>
auto Engine::call(Job job) {
  require_open();
  return run(job);
}

inline std::vector<double> to_vector(const Engine::Numbers& numbers) {
  return {numbers.data(), numbers.data() + numbers.size()};
}

/// All of a `Rows` of `_rows.py` but its features.
LabelledData targets_from(py::handle rows);

/// Text from outside, such as a host's name, need not be UTF-8.
py::str to_text(std::string_view bytes);

}  // namespace firstk::python
