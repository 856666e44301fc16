#pragma once

// One binary must serve a mixed cluster, so vector instructions are picked at run time. We do not
// use target_clones: GCC 11 and Clang cannot clone for AVX2 together with FMA, and its resolvers
// run before ThreadSanitizer has started.

/// Marks each function with a hot loop that a kernel calls. Clang would otherwise leave it out of
/// the kernel's AVX2 copy.
#define FIRSTK_IN_KERNEL [[gnu::always_inline]] inline

namespace firstk {

#ifdef __x86_64__
template <class Kernel>
[[gnu::target("avx2,fma"), gnu::flatten]] auto run_with_avx2(const Kernel& kernel) {
  return kernel();
}
#endif

/// Calls `kernel`, compiled for the best instructions that this processor has.
template <class Kernel>
auto vectorized(const Kernel& kernel) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return run_with_avx2(kernel);
#endif
  return kernel();
}

}  // namespace firstk
