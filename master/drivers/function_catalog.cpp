#include "master/drivers/function_catalog.h"

namespace firstk {

FunctionCatalog::FunctionCatalog(Session& session) : session_(session), master_(*session.lock()) {
  session_.lock()->attach(*this);
}

FunctionCatalog::~FunctionCatalog() {
  const Session::Locked master = session_.lock();
  master_.detach(*this);
  for (const auto& [function, code] : functions_) tell_all({function});
}

void FunctionCatalog::define(const DefineFunction& definition) {
  const Session::Locked master = session_.lock();
  functions_.erase(definition.function);
  if (definition.code.size() > 0) functions_.emplace(definition.function, definition.code);
  tell_all(definition);
}

void FunctionCatalog::on_joined(WorkerId worker, Time /*now*/) {
  for (const auto& [function, code] : functions_)
    master_.members().send(worker, DefineFunction{function, code}, {});
}

void FunctionCatalog::tell_all(const DefineFunction& definition) {
  for (WorkerId worker = 0; worker < master_.members().size(); ++worker)
    master_.members().send(worker, definition, {});
}

}  // namespace firstk
