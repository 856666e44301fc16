#pragma once

#include <cstdint>
#include <span>

namespace firstk {

// These work in float64 whatever the input. They use no BLAS, whose threads belong to the host.

double dot(std::span<const double> x, std::span<const double> y);
double dot(std::span<const float> x, std::span<const double> y);
double dot(std::span<const std::int64_t> x, std::span<const double> y);

/// sum += factor * x
void add_scaled(double factor, std::span<const double> x, std::span<double> sum);
void add_scaled(double factor, std::span<const float> x, std::span<double> sum);
void add_scaled(double factor, std::span<const std::int64_t> x, std::span<double> sum);

/// first += weight · (x − origin), and second += weight · (x − origin)²
void add_moments(double weight, std::span<const double> x, std::span<const double> origin,
                 std::span<double> first, std::span<double> second);

/// The Euclidean norm, right also where the squares would overflow or underflow.
/// Not finite where an entry is not.
double norm(std::span<const double> x);
double norm(std::span<const float> x);
double norm(std::span<const std::int64_t> x);

}  // namespace firstk
