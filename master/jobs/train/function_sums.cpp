#include "master/jobs/train/function_sums.h"

#include <algorithm>
#include <bit>

#include "lib/base/fail.h"
#include "lib/base/printable.h"
#include "master/jobs/train/method.h"
#include "master/jobs/train/spread_set.h"

namespace firstk {

FunctionSums::FunctionSums(Session& session, SpreadInput& input)
    : session_(session), master_(*session.lock()), input_(input), catalog_(session) {
  session_.lock()->attach(*this);
}

FunctionSums::~FunctionSums() {
  release_chunks();
  session_.lock()->detach(*this);
}

void FunctionSums::on_message(WorkerId from, Message& message, Time /*now*/) {
  const auto* report = std::get_if<FunctionReport>(&message);
  if (report != nullptr && report->call == call_ && !report_)
    report_ = {master_.members().describe(std::vector{from}), *report};
}

void FunctionSums::release_chunks() {
  resident_.reset();
  set_.reset();
}

void FunctionSums::place(const Request& request) {
  // A call into Python costs about as much as a pass over this many values.
  constexpr std::size_t least_entries = std::size_t{1} << 16U;
  constexpr std::size_t most_by_default = 16;
  const std::pair wanted(request.scheme, request.chunks);
  if (resident_ && wanted == placed_as_) return;
  release_chunks();
  const Method method = choose_method({.scheme = request.scheme}, session_.settings());
  if (method.scheme.training.plan(method.request).synchronizer)
    fail<InputError>("{} has no rounds, so it gives no sum; choose another @scheme",
                     request.scheme);

  const Time start = session_.now();
  input_.set_reweighting({});
  SpreadInput::LabelSummary summary = input_.summarize_labels(Loss::custom);
  summary.weight = 1;
  const EncodedLabels labels = input_.has_labels() ? encode_labels(summary.distinct, Loss::custom)
                                                   : EncodedLabels{Loss::custom};
  set_ = std::make_unique<SpreadSet>(input_, summary, labels, true);
  const std::size_t affordable = input_.entries() / session_.settings().workers / least_entries;
  const std::size_t chunks =
      request.chunks > 0 ? std::bit_ceil(request.chunks)
                         : std::bit_floor(std::clamp<std::size_t>(affordable, 1, most_by_default));
  auto resident = std::make_unique<ResidentSet>(
      session_, *set_,
      ResidentSet::Plan{.scheme = method.scheme,
                        .request = method.request,
                        .chunks = {.parameters = 1, .mixes = false, .per_partition = chunks}});
  resident->place();
  session_.record_phase(Recorder::Phase::distribute, start);
  resident_ = std::move(resident);
  placed_as_ = wanted;
}

std::variant<Block, FunctionSums::Complaint> FunctionSums::sum(Request request) {
  place(request);
  FunctionSpec& spec = request.spec;
  {
    const Session::Locked master = session_.lock();
    spec.call = call_ = master_.new_number();
    report_.reset();
  }
  spec.seed = session_.settings().seed;
  spec.has_labels = input_.has_labels();
  spec.patience = session_.settings().timeout;
  const Time start = session_.now();
  Block total = resident_->sum_of_function(spec, request.arguments);
  session_.record_phase(Recorder::Phase::rounds, start);

  const Session::Locked master = session_.lock();
  if (!report_) return total;
  const auto& [worker, report] = *report_;
  if (report.kind == FunctionReport::Kind::from_python) return Complaint{worker, report.text};
  fail<RunError>("{} cannot run the function: {}", worker, printable(report.text));
}

}  // namespace firstk
