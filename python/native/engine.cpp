#include "python/native/engine.h"

#include <unistd.h>

#include "python/native/options.h"

namespace firstk::python {
namespace {

const char* name_of(LogLevel level) {
  if (level == LogLevel::warning) return "warning";
  return level == LogLevel::info ? "info" : "detail";
}

}  // namespace

py::str to_text(std::string_view bytes) {
  return py::bytes(bytes).attr("decode")("utf-8", "replace");
}

Engine::Engine(const py::dict& options, py::function log)
    : log_(std::move(log)), process_(getpid()) {
  ClusterOptions cluster = cluster_options(options);
  cluster.on_progress = [this](const Progress& /*progress*/) { on_progress(); };
  cluster.on_log = [this](LogLevel level, std::string_view text) { on_log(level, text); };
  cluster_ = run([&] { return std::make_shared<ClusterEngine>(cluster); });
  address_ = cluster_->address();
}

Engine::~Engine() {
  if (getpid() == process_) return;
  // In a forked child, the workers are still the parent's, and the session's thread is gone.
  std::ignore = new (std::nothrow) std::pair(std::move(cluster_), std::move(placed_));
}

void Engine::require_open() const {
  if (cancelled_) fail<RunError>("the cluster is closed; make a new one");
}

void Engine::on_progress() {
  released_->with_gil([&] {
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    flush();
  });
  require_open();
}

void Engine::on_log(LogLevel level, std::string_view text) {
  // Workers may come and go for as long as the host program makes no call.
  constexpr std::size_t most_lines = 10'000;
  const Lock lock(lines_mutex_);
  if (lines_.size() < most_lines) lines_.emplace_back(level, text);
}

void Engine::flush() {
  const auto lines = [&] {
    const Lock lock(lines_mutex_);
    return std::exchange(lines_, {});
  }();
  for (const auto& [level, text] : lines) log_(name_of(level), to_text(text));
}

void Engine::keep_figures() try {
  last_trace_ = cluster_->trace();
  last_report_ = cluster_->report();
} catch (const std::exception&) {
  return;  // The workers must end all the same.
}

void Engine::close() {
  cancel();
  if (!cluster_) return;
  run([&] {
    keep_figures();
    for (auto& [number, placed] : placed_) placed.leave_workers();
    cluster_.reset();
  });
  placed_.clear();
}

py::object Engine::multiply(py::handle a, py::handle b, const py::dict& options) {
  const auto chosen = options_from<MultiplyOptions>(options);
  const Borrowed left = factor(a, "a");
  const Borrowed right = factor(b, "b");
  return to_numpy(call([&] { return cluster_->multiply(left(), right(), chosen); }));
}

void Engine::distribute(int matrix, const py::object& a, const py::dict& options) {
  const auto chosen = options_from<DistributeOptions>(options);
  const Borrowed left = factor(a, "a");
  Placed placed{a};
  if (py::hasattr(a, "number")) {
    const Placed& input = placed_.at(a.attr("number").cast<int>());
    placed = {py::make_tuple(a, input.memory), nullptr, input.input};
  }
  placed.matrix = call([&] { return cluster_->distribute(left(), chosen); });
  placed_.emplace(matrix, std::move(placed));
}

py::object Engine::times(int matrix, const py::array& x) {
  const Borrowed operand = borrow(x, "the operand");
  return to_numpy(call([&] { return cluster_->times(*placed_.at(matrix).matrix, operand()); }),
                  x.ndim() == 1);
}

py::object Engine::split(int matrix) {
  const std::optional<Split> split =
      call([&] { return cluster_->split(*placed_.at(matrix).matrix); });
  if (!split) return py::none();
  return py::make_tuple(split->m, split->n, split->p);
}

void Engine::reencode(int matrix, py::handle split) {
  const std::optional<Split> chosen = split_or_auto(split);
  call([&] { cluster_->reencode(*placed_.at(matrix).matrix, chosen); });
}

void Engine::drop(int matrix) {
  if (!placed_.contains(matrix)) return;
  run([&] { placed_.at(matrix).leave_workers(); });
  // Freeing the memory may run Python code, which must find the map in order.
  const auto node = placed_.extract(matrix);
}

std::string Engine::report() {
  if (last_report_) return last_report_->to_json();
  return call([&] { return cluster_->report().to_json(); });
}

std::string Engine::trace() {
  if (last_trace_) return *last_trace_;
  return call([&] { return cluster_->trace(); });
}

}  // namespace firstk::python
