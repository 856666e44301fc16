#pragma once

// Compiles a function once per instruction set and picks one when the program loads, so that one
// binary serves a mixed cluster.
#if defined(__x86_64__) && !defined(__clang__)
#define FIRSTK_VECTORIZED __attribute__((target_clones("arch=x86-64-v3", "default"), flatten))
#else
#define FIRSTK_VECTORIZED
#endif
