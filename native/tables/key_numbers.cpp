#include "key_numbers.hpp"

#include <stdexcept>

namespace headrace::detail {
namespace {

constexpr std::size_t kViewBytes = 16;
constexpr std::size_t kLongestInView = 12;

// A sparse table makes a second probe, and so a missed branch, rare. Beyond the cache, size costs
// more than that.
constexpr std::size_t kMostSparseSlots = std::size_t{1} << 17;

KeyNumbers::Bytes part_of(std::string_view text, std::size_t first, std::size_t end) {
  if (first > end || end > text.size()) [[unlikely]] {
    throw std::invalid_argument("a cell lies outside its column's text");
  }
  return {.first = text.data() + first, .size = end - first, .has_lead = end >= KeyNumbers::kLead};
}

}  // namespace

template <class Word>
void KeyNumbers::add_words(const char* cells, Validity valid, std::span<KeyId> ids) {
  const auto print_at = [cells](std::size_t row, const char*& /*text*/) {
    Word word = 0;
    std::memcpy(&word, cells + row * sizeof(Word), sizeof(Word));
    return Print{.high = word, .size_and_kind = 1};
  };
  add_prints(print_at, valid, ids);
}

void KeyNumbers::add_fixed(const char* cells, std::size_t width, Validity valid,
                           std::span<KeyId> ids) {
  if (width == 8) return add_words<std::uint64_t>(cells, valid, ids);
  if (width == 4) return add_words<std::uint32_t>(cells, valid, ids);
  const std::string_view text(cells, width * ids.size());
  add([=](std::size_t row) { return part_of(text, row * width, (row + 1) * width); }, valid, ids);
}

template <class Offset>
void KeyNumbers::add_texts(const Offset* offsets, std::string_view text, Validity valid,
                           std::span<KeyId> ids) {
  add([=](std::size_t row) { return part_of(text, offsets[row], offsets[row + 1]); }, valid, ids);
}

template void KeyNumbers::add_texts(const std::uint32_t*, std::string_view, Validity,
                                    std::span<KeyId>);
template void KeyNumbers::add_texts(const std::uint64_t*, std::string_view, Validity,
                                    std::span<KeyId>);

void KeyNumbers::add_views(const char* views, std::span<const std::string_view> texts,
                           Validity valid, std::span<KeyId> ids) {
  const auto print_at = [=](std::size_t row, const char*& text) {
    const char* const view = views + row * kViewBytes;
    std::array<std::uint32_t, 4> fields{};
    std::memcpy(fields.data(), view, kViewBytes);
    const auto [size, prefix, buffer, offset] = fields;
    if (size <= kLongestInView) {
      return Print{.low = word_at(view), .high = word_at(view + 8), .size_and_kind = 1};
    }
    const Bytes bytes = part_of(buffer < texts.size() ? texts[buffer] : std::string_view(), offset,
                                std::size_t{offset} + size);
    text = bytes.first;
    return print_of(bytes);
  };
  add_prints(print_at, valid, ids);
}

KeyId KeyNumbers::insert(std::size_t slot, std::uint64_t low, std::uint64_t high,
                         std::uint64_t size_and_kind, const char* text, std::size_t row) {
  const auto id = static_cast<KeyId>(entries_.size());
  if (id == kFree) throw std::length_error("a column has more than 2^32 distinct keys");
  const Print print{.low = low, .high = high, .size_and_kind = size_and_kind};
  entries_.push_back({.print = print, .text = texts_.size()});
  if (print.size() > kLead) texts_.append(text, print.size());
  first_rows_.push_back(static_cast<std::int64_t>(rows_ + row));
  slots_[slot] = id;
  if (entries_.size() * (slots_.size() < kMostSparseSlots ? 16 : 3) > slots_.size()) {
    slots_.assign(2 * slots_.size(), kFree);
    --shift_;
    for (KeyId each = 0; each <= id; ++each) {
      slot = home_of(entries_[each].print);
      while (slots_[slot] != kFree) slot = (slot + 1) & (slots_.size() - 1);
      slots_[slot] = each;
    }
  }
  return id;
}

}  // namespace headrace::detail
