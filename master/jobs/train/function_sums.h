#pragma once

#include "master/drivers/function_catalog.h"
#include "master/input/spread_input.h"
#include "master/jobs/train/resident_set.h"

namespace firstk {

/// Sums Python functions over the rows of an input. The master only passes their code on.
class FunctionSums final : public Driver {
 public:
  struct Request {
    /// Needs only what concerns the function and the batch.
    FunctionSpec spec;
    Block arguments;
    /// Empty is steered.
    std::string scheme;
    /// For each worker. It is rounded up to a power of two. By default it goes by the data's size.
    std::size_t chunks = 0;
  };
  /// What a worker has said in place of a result.
  struct Complaint {
    std::string worker;
    std::string text;
  };

  /// The input must outlive it.
  FunctionSums(Session& session, SpreadInput& input);
  FunctionSums(const FunctionSums&) = delete;
  FunctionSums& operator=(const FunctionSums&) = delete;
  ~FunctionSums() override;

  void define(const DefineFunction& definition) { catalog_.define(definition); }
  /// Throws InputError, and RunError for a worker that cannot run the function.
  std::variant<Block, Complaint> sum(Request request);
  /// Takes the chunks off the workers. Call it before the input serves anything else, since healing
  /// would then make them by that job's rules.
  void release_chunks();

  void on_message(WorkerId from, Message& message, Time now) override;
  void on_lost(WorkerId /*worker*/, Time /*now*/) override {}

 private:
  void place(const Request& request);

  Session& session_;
  Master& master_;
  SpreadInput& input_;
  FunctionCatalog catalog_;
  /// The scheme and the chunks under which the rows are placed.
  std::pair<std::string, std::size_t> placed_as_;
  std::unique_ptr<TrainingSet> set_;
  std::unique_ptr<ResidentSet> resident_;
  std::uint64_t call_ = 0;
  /// The first of that call.
  std::optional<std::pair<std::string, FunctionReport>> report_;
};

}  // namespace firstk
