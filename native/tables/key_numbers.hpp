#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "headrace/graph/batch.hpp"

namespace headrace::detail {

/// Numbers the cells of a key column as they first appear. Cells get one number only if their bytes
/// are the same, and it is for the caller to order the few that remain and to join equal ones.
class KeyNumbers {
 public:
  /// Arrow's bitmap of the cells that are not null. Null cells share a number.
  struct Validity {
    const std::uint8_t* bits = nullptr;  ///< null if all are valid
    std::size_t offset = 0;
  };

  // Each of these takes the next `ids.size()` rows.
  void add_fixed(const char* cells, std::size_t width, Validity valid, std::span<KeyId> ids);
  template <class Offset>
  void add_texts(const Offset* offsets, std::string_view text, Validity valid,
                 std::span<KeyId> ids);
  void add_views(const char* views, std::span<const std::string_view> texts, Validity valid,
                 std::span<KeyId> ids);

  /// A cell's bytes. Those of different `kind`, from 1 to 7, are different cells.
  struct Bytes {
    const char* first;
    std::size_t size;
    std::uint64_t kind = 1;
    bool has_lead = false;  ///< the `kLead` bytes before its end may be read, however short it is
  };
  static constexpr std::size_t kLead = 16;

  template <class BytesOf>
  void add(BytesOf bytes_of, Validity valid, std::span<KeyId> ids) {
    add_prints(
        [&](std::size_t row, const char*& text) {
          const Bytes bytes = bytes_of(row);
          text = bytes.first;
          return print_of(bytes);
        },
        valid, ids);
  }

  /// For each number, the row at which it first appeared.
  [[nodiscard]] const std::vector<std::int64_t>& first_rows() const noexcept { return first_rows_; }

 private:
  /// A short cell in full, or a long one's hash and last bytes. All zero for a null.
  struct Print {
    std::uint64_t low = 0;
    std::uint64_t high = 0;
    std::uint64_t size_and_kind = 0;

    [[nodiscard]] std::size_t size() const noexcept { return size_and_kind / 8; }
  };

  struct Entry {
    Print print;
    std::size_t text = 0;  // where a long cell lies in `texts_`
  };

  static constexpr KeyId kFree = ~KeyId{0};
  static constexpr int kFewestSlotBits = 10;

  static std::uint64_t word_at(const void* bytes) noexcept {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof(word));
    return word;
  }

  static std::uint64_t mix(std::uint64_t hash, std::uint64_t word) noexcept {
    const auto product =
        __extension__ static_cast<unsigned __int128>(hash ^ word) * 0x9E3779B97F4A7C15ULL;
    return static_cast<std::uint64_t>(product) ^ static_cast<std::uint64_t>(product >> 64);
  }

  [[gnu::always_inline]] static Print print_of(const Bytes& bytes) noexcept {
    Print print{.size_and_kind = 8 * bytes.size + bytes.kind};
    const char* const end = bytes.first + bytes.size;
    if (bytes.size > kLead) {
      for (const char* at = bytes.first; at < end - 8; at += 8) {
        print.low = mix(print.low, word_at(at));
      }
      print.high = word_at(end - 8);
    } else if (bytes.has_lead) [[likely]] {
      // Masking takes no branch on the length, which varies from row to row.
      static constexpr auto kMasks = [] {
        std::array<std::uint8_t, 2 * kLead> masks{};
        for (std::size_t at = kLead; at < masks.size(); ++at) masks[at] = 0xFF;
        return masks;
      }();
      print.low = word_at(end - 16) & word_at(&kMasks[bytes.size]);
      print.high = word_at(end - 8) & word_at(&kMasks[bytes.size + 8]);
    } else {
      std::array<char, kLead> padded{};
      std::string_view(bytes.first, bytes.size).copy(padded.end() - bytes.size, bytes.size);
      print.low = word_at(padded.data());
      print.high = word_at(&padded[8]);
    }
    return print;
  }

  [[nodiscard]] std::size_t home_of(const Print& print) const noexcept {
    return (mix(print.low * 0xC2B2AE3D27D4EB4FULL + print.size_and_kind, print.high) *
            0x9E3779B97F4A7C15ULL) >>
           shift_;
  }

  [[nodiscard]] bool holds(KeyId id, const Print& print, const char* text) const noexcept {
    const Entry& entry = entries_[id];
    return ((entry.print.low ^ print.low) | (entry.print.high ^ print.high) |
            (entry.print.size_and_kind ^ print.size_and_kind)) == 0 &&
           (print.size() <= kLead || std::memcmp(&texts_[entry.text], text, print.size()) == 0);
  }

  /// `print_at` sets its second argument to the cell's bytes if that is long.
  template <class PrintAt>
  void add_prints(PrintAt print_at, Validity valid, std::span<KeyId> ids) {
    for (std::size_t row = 0; row < ids.size(); ++row) {
      const std::size_t bit = valid.offset + row;
      const bool is_valid = valid.bits == nullptr || (valid.bits[bit / 8] >> (bit % 8) & 1) != 0;
      const char* text = "";
      const Print print = is_valid ? print_at(row, text) : Print{};
      std::size_t slot = home_of(print);
      while (slots_[slot] != kFree && !holds(slots_[slot], print, text)) [[unlikely]] {
        slot = (slot + 1) & (slots_.size() - 1);
      }
      KeyId id = slots_[slot];
      if (id == kFree) [[unlikely]] {
        id = insert(slot, print.low, print.high, print.size_and_kind, text, row);
      }
      ids[row] = id;
    }
    rows_ += ids.size();
  }

  template <class Word>
  void add_words(const char* cells, Validity valid, std::span<KeyId> ids);

  /// Takes a print's parts, which can then stay in registers.
  KeyId insert(std::size_t slot, std::uint64_t low, std::uint64_t high, std::uint64_t size_and_kind,
               const char* text, std::size_t row);

  std::vector<KeyId> slots_ = std::vector<KeyId>(std::size_t{1} << kFewestSlotBits, kFree);
  int shift_ = 64 - kFewestSlotBits;
  std::vector<Entry> entries_;
  std::string texts_;
  std::vector<std::int64_t> first_rows_;
  std::size_t rows_ = 0;
};

}  // namespace headrace::detail
