#pragma once

namespace tunesmith {

// For editors. The headers hold templates/criteria.hpp.j2 in its place, with the numbers of
// specs/criteria.py.
namespace detail::criteria {

extern const double least_gain, standard_errors, deviation_to_error;
extern const double relative_float16, relative_float32, relative_float64;
extern const double movement_margin, few_values, deepest_cancellation;

}  // namespace detail::criteria

}  // namespace tunesmith
