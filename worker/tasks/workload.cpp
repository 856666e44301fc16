#include "worker/tasks/workload.h"

#include "codes/polynomial/code_description.h"
#include "codes/rows/inner_cut.h"
#include "lib/model/gradient_spec.h"
#include "lib/wire/wire_error.h"

namespace firstk {

std::unique_ptr<Workload> workload_for(const Start& order, const ComputeContext& context) {
  constexpr std::array table{std::pair{std::string_view(), &product_workload},
                             std::pair{InnerCut::kind, &inner_product_workload},
                             std::pair{CodeDescription::kind, &polynomial_workload},
                             std::pair{GradientSpec::kind, &gradient_workload},
                             std::pair{FunctionSpec::kind, &function_workload}};
  for (const auto& [kind, make] : table) {
    if (kind == order.work.workload.kind) return make(order, context);
  }
  throw WireError("the master asked for an unknown kind of work");
}

}  // namespace firstk
