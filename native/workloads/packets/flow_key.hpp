#pragma once

#include <array>
#include <compare>
#include <cstdint>

namespace headrace::detail {

/// Numbered as in IP headers.
enum class Transport : std::uint8_t { tcp = 6, udp = 17 };

/// An IPv6 address as two numbers, the high one first. IPv4 is mapped into ::ffff:0:0/96.
using Address = std::array<std::uint64_t, 2>;

constexpr Address ipv4_address(std::uint32_t number) noexcept {
  return {0, std::uint64_t{0xffff} << 32 | number};
}

constexpr bool is_ipv4(const Address& address) noexcept {
  return address[0] == 0 && address[1] >> 32 == 0xffff;
}

/// Every bit of the result depends on every bit of `word`.
constexpr std::uint64_t stirred(std::uint64_t word) noexcept {
  word = (word ^ word >> 32) * 0x9e3779b97f4a7c15;
  word = (word ^ word >> 29) * 0xd6e8feb86659fd93;
  return word ^ word >> 32;
}

struct Endpoint {
  Address address{};
  std::uint16_t port = 0;

  auto operator<=>(const Endpoint&) const = default;
};

/// The same for both directions of a flow.
class FlowKey {
 public:
  FlowKey() = default;
  FlowKey(Transport transport, const Endpoint& one, const Endpoint& other) noexcept {
    const bool swaps = other < one;
    const Endpoint& low = swaps ? other : one;
    const Endpoint& high = swaps ? one : other;
    words_ = {
        low.address[0], low.address[1], high.address[0], high.address[1],
        static_cast<std::uint64_t>(transport) << 32 | std::uint64_t{low.port} << 16 | high.port};
  }

  [[nodiscard]] std::uint64_t hash() const noexcept {
    std::uint64_t hash = 0;
    for (const std::uint64_t word : words_) hash = (hash ^ hash >> 32 ^ word) * 0x9e3779b97f4a7c15;
    return stirred(hash);
  }

  bool operator==(const FlowKey& other) const noexcept {
    std::uint64_t difference = 0;
    for (std::size_t at = 0; at < words_.size(); ++at) difference |= words_[at] ^ other.words_[at];
    return difference == 0;
  }

 private:
  std::array<std::uint64_t, 5> words_{};
};

}  // namespace headrace::detail
