#include "worker/store/input_reader.h"

#include <algorithm>

#include "firstk/error.h"
#include "lib/base/at_exit.h"

namespace firstk {
namespace {

class OneCall final : public Computation {
 public:
  explicit OneCall(std::function<void()> call) : call_(std::move(call)) {}

  double advance() override {
    call_();
    return 1;
  }
  Block result() override { return {}; }

 private:
  std::function<void()> call_;
};

auto passing_rows(InputReader::RowsThen then) {
  return [then = std::move(then)](ErrandDone done, Time now) {
    then(std::move(done.rows), done.error, now);
  };
}

}  // namespace

void InputReader::learn(InputNote note) {
  const InputId input = note.input;
  if (note.content.kind.empty()) {
    stores_.erase(input);
    waiting_.erase(input);
    return;
  }
  if (!stores_.contains(input)) stores_[input] = std::make_shared<SectionStore>();
  jobs_.push_back({input, [note = std::move(note)](SectionStore& store) {
                     store.learn(note);
                     return ErrandDone{};
                   }});
}

void InputReader::run(Errand errand) {
  spelling_ = errand.spelling;
  const InputId input = errand.input;
  const std::uint64_t number = errand.number;
  if (!stores_.contains(input)) stores_[input] = std::make_shared<SectionStore>();
  jobs_.push_back({input,
                   [errand = std::move(errand)](SectionStore& store) { return store.run(errand); },
                   [this, number](ErrandDone done, Time /*now*/) {
                     done.number = number;
                     master_.send(std::move(done));
                   }});
}

void InputReader::take(SectionCopy copy) {
  const InputId input = copy.input;
  if (waiting_.erase(input) == 0) return;
  jobs_.push_front({input, [copy = std::move(copy)](SectionStore& store) {
                      store.take(copy);
                      return ErrandDone{};
                    }});
}

void InputReader::read_rows(RowsRequest request, RowsThen then) {
  const InputId input = request.input;
  jobs_.push_back({input,
                   [request = std::move(request)](SectionStore& store) {
                     return ErrandDone{.rows = store.rows(request)};
                   },
                   passing_rows(std::move(then))});
}

void InputReader::find_rows(RowsRequest request, RowsThen then, Time now) {
  const InputId input = request.input;
  if (stores_.contains(input)) {
    if (std::optional<Examples> rows = stores_.at(input)->ready_rows(request))
      return then(std::move(rows), {}, now);
  }
  const bool may_pass = !request.is_for_substitute;
  jobs_.push_back({input,
                   [request = std::move(request)](SectionStore& store) {
                     if (!store.serves(request)) return ErrandDone{};
                     return ErrandDone{.rows = store.rows(request)};
                   },
                   passing_rows(std::move(then)), may_pass});
}

Time InputReader::decide(Time now) {
  const auto is_ready = [&](const Job& job) {
    return job.may_pass || !waiting_.contains(job.input);
  };
  while (!is_busy()) {
    const auto next = std::ranges::find_if(jobs_, is_ready);
    if (next == jobs_.end()) break;
    Job job = std::move(*next);
    jobs_.erase(next);
    if (stores_.contains(job.input)) {
      begin(std::move(job), now);
    } else if (job.then) {
      job.then({}, now);
    }
  }
  return never;
}

void InputReader::begin(Job job, Time now) {
  struct Attempt {
    Job job;
    ErrandDone done;
    std::optional<std::size_t> wanted;
  };
  const auto attempt = std::make_shared<Attempt>(Attempt{std::move(job)});
  auto call = [attempt, store = stores_.at(attempt->job.input), spelling = spelling_] {
    const AtExit restore([own = option_spelling()] { spell_options_for(own); });
    spell_options_for(spelling);
    try {
      attempt->done = attempt->job.work(*store);
    } catch (const InputError& error) {
      attempt->done.error = error.what();
    } catch (const SectionWanted& wanted) {
      attempt->wanted = wanted.section;
    }
  };
  begin_work({std::make_unique<OneCall>(std::move(call))}, 0, 1, now,
             [this, attempt](const Block& /*none*/, Time end) {
               const InputId input = attempt->job.input;
               if (attempt->wanted && stores_.contains(input)) {
                 waiting_.insert(input);
                 master_.send(SectionRequest{input, *attempt->wanted});
                 jobs_.push_front(std::move(attempt->job));
               } else if (attempt->job.then) {
                 attempt->job.then(std::move(attempt->done), end);
               }
             });
}

}  // namespace firstk
