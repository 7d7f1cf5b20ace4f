#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "headrace/graph/batch.hpp"

namespace headrace::detail {

using Bytes = std::span<const std::uint8_t>;

inline Bytes bytes_of(std::string_view text) noexcept {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

inline std::string_view text_of(Bytes bytes) noexcept {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// These two read network byte order. The caller has checked that the bytes are there.
inline std::uint16_t be16(Bytes bytes, std::size_t at) noexcept {
  return static_cast<std::uint16_t>(bytes[at] << 8 | bytes[at + 1]);
}

inline std::uint32_t be32(Bytes bytes, std::size_t at) noexcept {
  return std::uint32_t{be16(bytes, at)} << 16 | be16(bytes, at + 2);
}

/// What a frame starts with, numbered as in capture files.
enum class LinkType : std::uint32_t {  // NOLINT(performance-enum-size): as wide as in the cache
  loopback = 0,
  ethernet = 1,
  raw_ip = 101,
  linux_cooked = 113,
  linux_cooked_v2 = 276,
};

/// The tuple of the packet workloads. The frame stays where it is, in a `Traffic`.
struct Packet {
  const std::uint8_t* data;
  std::uint32_t size;  ///< as captured
  RowIndex row;        ///< its place in the lap
  LinkType link;

  [[nodiscard]] Bytes bytes() const noexcept { return {data, size}; }
};

}  // namespace headrace::detail
