#include "headrace/window/windows.hpp"

#include <numeric>

namespace headrace::detail {

Windows Windows::share(std::size_t replica, std::size_t replicas) const {
  if (replicas == 1) return *this;
  Windows own = reshaped(length_, slide() * static_cast<Position>(replicas));
  own.shares_.at(own.levels_++) = {.replicas = Divisor(static_cast<Position>(replicas)),
                                   .replica = static_cast<Position>(replica),
                                   .step = slide()};
  return own;
}

Windows Windows::reshaped(Position length, Position slide, Position shift) const {
  Windows other = *this;
  other.length_ = length;
  other.slide_ = Divisor(slide);
  other.origin_ += shift;
  return other;
}

Windows Windows::scaled(Position factor) const {
  Windows finer = reshaped(length_ * factor, slide() * factor, origin_ * (factor - 1));
  for (Share& share : finer.shares_) share.step *= factor;
  return finer;
}

Windows Windows::of_any_key() const {
  Position grid = slide();
  for (const Share& share : shares_) grid = std::gcd(grid, share.step);
  return {axis_, length_, grid, origin_};
}

}  // namespace headrace::detail
