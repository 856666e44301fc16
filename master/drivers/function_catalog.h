#pragma once

#include <map>

#include "master/session.h"

namespace firstk {

/// Python functions that all workers have while it lives, also those that join later.
class FunctionCatalog final : public Driver {
 public:
  explicit FunctionCatalog(Session& session);
  FunctionCatalog(const FunctionCatalog&) = delete;
  FunctionCatalog& operator=(const FunctionCatalog&) = delete;
  ~FunctionCatalog() override;

  /// Each worker gets it once. The number must be new to the session.
  void define(const DefineFunction& definition);

  void on_message(WorkerId /*from*/, Message& /*message*/, Time /*now*/) override {}
  void on_joined(WorkerId worker, Time now) override;
  void on_lost(WorkerId /*worker*/, Time /*now*/) override {}

 private:
  void tell_all(const DefineFunction& definition);

  Session& session_;
  Master& master_;
  std::map<std::uint64_t, Bytes> functions_;
};

}  // namespace firstk
