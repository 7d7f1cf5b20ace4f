#include "heap/objects.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "headrace/platform/arguments.hpp"
#include "workload.hpp"

namespace headrace::detail {
namespace {

std::uintptr_t start_of(const HeapObject& object) {
  return reinterpret_cast<std::uintptr_t>(object.address);
}

std::span<unsigned char> bytes_in(const HeapObject& object) {
  return {static_cast<unsigned char*>(object.address), object.size};
}

unsigned char filling_of(std::size_t index) { return static_cast<unsigned char>(index % 255 + 1); }

}  // namespace

void SizeRange::declare_in(Declaration& part) const {
  part.count("min_size", sizeof(Mark), kLargestObject, "Bytes of the smallest object.")
      .by_default(std::int64_t{least});
  part.count("max_size", sizeof(Mark), kLargestObject, "Bytes of the largest object.")
      .by_default(std::int64_t{most});
}

SizeRange SizeRange::of(const Settings& settings, const std::string& workload) {
  const WorkloadKeys keys(settings, workload);
  const SizeRange sizes{.least = keys.count<std::uint32_t>("min_size"),
                        .most = keys.count<std::uint32_t>("max_size")};
  if (sizes.least > sizes.most) {
    throw Unsupported(workload + ".min_size=" + std::to_string(sizes.least) + " is above " +
                      workload + ".max_size=" + std::to_string(sizes.most));
  }
  return sizes;
}

double SizeRange::bytes_of(double count) const noexcept {
  const double mean = (static_cast<double>(least) + most) / 2;
  const double margin = 3.0 * (most - least) * std::sqrt(count);  // by Hoeffding's inequality
  const bool padded = least != most || most % kObjectAlignment != 0;
  return std::min(count * mean + margin, count * most) + (padded ? count * kObjectAlignment : 0);
}

std::string_view fault_among(std::vector<HeapObject> objects) {
  std::ranges::sort(objects, {}, start_of);
  std::uintptr_t last_end = 0;
  for (const HeapObject& object : objects) {
    if (start_of(object) % kObjectAlignment != 0) return "an object is not aligned";
    if (start_of(object) < last_end) return "two live objects overlap";
    last_end = start_of(object) + object.size;
  }
  for (std::size_t index = 0; index < objects.size(); ++index) {
    std::ranges::fill(bytes_in(objects[index]), filling_of(index));
  }
  for (std::size_t index = 0; index < objects.size(); ++index) {
    if (std::ranges::count(bytes_in(objects[index]), filling_of(index)) != objects[index].size) {
      return "an object did not hold what was written to it";
    }
  }
  return "";
}

}  // namespace headrace::detail
