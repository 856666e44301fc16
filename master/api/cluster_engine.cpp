#include "master/api/cluster_engine.h"

#include "lib/base/at_exit.h"
#include "master/jobs/matmul/multiply.h"
#include "master/launch/tcp_runtime.h"
#include "master/report/difference.h"

namespace firstk {

template <class Job>
auto ClusterEngine::in_turn(Job job) {
  const Lock turn(mutex_);
  const Session::Call call(session_);
  return job(session_);
}

template <class Resident>
std::shared_ptr<Resident> ClusterEngine::leaving_in_turn(std::unique_ptr<Resident> resident) {
  return {resident.release(), [self = shared_from_this()](const Resident* unused) {
            self->in_turn([&](Session& /*session*/) { delete unused; });
          }};
}

ClusterEngine::ClusterEngine(const ClusterOptions& options)
    : session_(Settings(options), tcp_runtime()), address_(session_.address()) {
  session_.lock()->set_idle(true);
}

Block ClusterEngine::multiply(Factor a, const Factor& b, const MultiplyOptions& options) {
  return in_turn(
      [&](Session& session) { return firstk::multiply(session, std::move(a), b, options); });
}

std::shared_ptr<ResidentMatrix> ClusterEngine::distribute(Factor a,
                                                          const DistributeOptions& options) {
  return leaving_in_turn(in_turn([&](Session& session) {
    return ResidentMatrix::distribute(session, std::move(a), options);
  }));
}

Block ClusterEngine::times(ResidentMatrix& matrix, const Factor& x) {
  return in_turn([&](Session& /*session*/) { return matrix.times(x); });
}

std::optional<Split> ClusterEngine::split(ResidentMatrix& matrix) {
  return in_turn([&](Session& /*session*/) { return matrix.code().split(); });
}

void ClusterEngine::reencode(ResidentMatrix& matrix, std::optional<Split> split) {
  in_turn([&](Session& /*session*/) { matrix.code().reencode(split); });
}

std::shared_ptr<SpreadInput> ClusterEngine::read(InputSource source) {
  return leaving_in_turn(in_turn([&](Session& session) {
    const Time start = session.now();
    auto input =
        std::make_unique<SpreadInput>(session, std::move(source), SpreadInput::Serves::many_jobs);
    session.record_phase(Recorder::Phase::read, start);
    return input;
  }));
}

std::shared_ptr<FunctionSums> ClusterEngine::function_sums(SpreadInput& input) {
  return leaving_in_turn(
      in_turn([&](Session& session) { return std::make_unique<FunctionSums>(session, input); }));
}

void ClusterEngine::use_input(const std::function<void()>& job) {
  in_turn([&](Session& /*session*/) { job(); });
}

Trained ClusterEngine::train(TrainingData data, const TrainOptions& options,
                             const FitExtras& extras, std::optional<std::uint64_t> seed,
                             Report* report) {
  return in_turn([&](Session& session) {
    const std::uint64_t own_seed = session.settings().seed;
    const AtExit restore([&] { session.set_seed(own_seed); });
    session.set_seed(seed.value_or(own_seed));
    if (report != nullptr) *report = session.report();
    const auto fit = [&](auto* given) { return firstk::train(session, *given, options, extras); };
    Trained trained = with_unchanged_inputs([&] { return std::visit(fit, data); });
    if (report != nullptr) trained.add_to(*report = since(*report, session.report()));
    return trained;
  });
}

Report ClusterEngine::report() { return in_turn(std::mem_fn(&Session::report)); }

std::string ClusterEngine::trace() {
  return in_turn([](Session& session) { return session.lock()->recorder().trace(); });
}

}  // namespace firstk
