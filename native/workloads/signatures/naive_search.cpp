#include "signatures/naive_search.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "packets/decode.hpp"
#include "packets/flow_table.hpp"
#include "protocol/identify.hpp"

namespace headrace::detail {
namespace {

using Reporter = std::function<void(const Detection&)>;

struct Piece {
  std::int64_t first;
  std::string_view bytes;
  RowIndex row;

  [[nodiscard]] std::int64_t end() const noexcept { return first + std::ssize(bytes); }
};

/// Signatures by a hash of their first bytes: trying all at every byte would take hours.
class Candidates {
 public:
  explicit Candidates(const Signatures& signatures)
      : buckets_(std::bit_ceil(std::max<std::size_t>(signatures.size(), 1 << 12))),
        is_used_(kSlotsPerBucket * buckets_.size()) {
    for (const std::string& signature : signatures) lengths_ |= 1U << prefix_of(signature).size();
    for (std::uint32_t id = 0; id < signatures.size(); ++id) {
      const std::size_t slot = slot_of(prefix_of(signatures[id]));
      is_used_[slot] = true;
      buckets_[slot / kSlotsPerBucket].push_back(id);
    }
  }

  /// Calls `found` with each of `signatures` that `text` starts with.
  template <class Found>
  void at_start_of(std::string_view text, const Signatures& signatures, Found found) const {
    for (unsigned left = lengths_; left != 0; left &= left - 1) {
      const auto length = static_cast<std::size_t>(std::countr_zero(left));
      const std::size_t slot = slot_of(text.substr(0, length));
      if (!is_used_[slot]) continue;
      for (const std::uint32_t id : buckets_[slot / kSlotsPerBucket]) {
        if (prefix_of(signatures[id]).size() == length && text.starts_with(signatures[id])) {
          found(id);
        }
      }
    }
  }

 private:
  static constexpr std::size_t kLongestPrefix = 16;
  static constexpr std::size_t kSlotsPerBucket = 32;

  /// Its length is a power of two, so that there are few lengths to try.
  static std::string_view prefix_of(std::string_view signature) {
    return signature.substr(0, std::bit_floor(std::min(signature.size(), kLongestPrefix)));
  }

  [[nodiscard]] std::size_t slot_of(std::string_view prefix) const {
    return std::hash<std::string_view>{}(prefix) & (is_used_.size() - 1);
  }

  std::vector<std::vector<std::uint32_t>> buckets_;
  std::vector<bool> is_used_;
  unsigned lengths_ = 0;
};

struct TcpFlow {
  std::array<std::vector<Piece>, 2> directions;
  std::optional<Piece> proof;  // the first to show that it is HTTP
};

std::vector<TcpFlow> tcp_flows(std::span<const Packet> packets) {
  struct Entry {
    Identification identification;
    std::size_t number = 0;
  };
  FlowTable<Entry> table;
  std::vector<TcpFlow> flows;
  for (const Packet& packet : packets) {
    const auto segment = decode(packet);
    if (!segment || segment->transport != Transport::tcp) continue;
    const auto [entry, is_new] = table.find(segment->flow(), packet.row);
    if (is_new) {
      entry.number = flows.size();
      flows.emplace_back();
    }
    const bool is_http = entry.identification.inspect(*segment) == Protocol::http;
    if (segment->payload.empty()) continue;
    TcpFlow& flow = flows[entry.number];
    std::vector<Piece>& pieces = flow.directions[segment->direction()];
    // Of the numbers that wrap to this one, the nearest to the last.
    constexpr std::int64_t kWrap = std::int64_t{1} << 32;
    const std::int64_t last = pieces.empty() ? 0 : pieces.back().first;
    std::int64_t first = segment->first_byte();
    while (first >= last + kWrap / 2) first -= kWrap;
    while (first < last - kWrap / 2) first += kWrap;
    pieces.push_back({first, text_of(segment->payload), packet.row});
    if (is_http && !flow.proof) flow.proof = pieces.back();
  }
  return flows;
}

/// Pieces in the order of their first bytes, with no byte missing between them.
class Run {
 public:
  Run(std::span<const Piece> pieces, std::int64_t end)
      : pieces_(pieces), text_(static_cast<std::size_t>(end - pieces.front().first), '\0') {
    std::vector<Piece> latest_first(pieces.begin(), pieces.end());
    std::ranges::sort(latest_first, std::greater{}, &Piece::row);
    for (const Piece& piece : latest_first) {
      std::ranges::copy(piece.bytes, text_.begin() + (piece.first - pieces.front().first));
      longest_ = std::max(longest_, std::ssize(piece.bytes));
    }
  }

  void search(const Signatures& signatures, const Candidates& candidates, const Piece& proof,
              const Reporter& report) const {
    for (std::size_t start = 0; start < text_.size(); ++start) {
      candidates.at_start_of(std::string_view(text_).substr(start), signatures, [&](auto id) {
        const std::int64_t first = pieces_.front().first + static_cast<std::int64_t>(start);
        const std::int64_t end = first + std::ssize(signatures[id]);
        const Piece* latest = &proof;
        for (std::int64_t place = first; place < end; ++place) {
          const Piece& piece = first_to_bring(place);
          if (piece.row > latest->row) latest = &piece;
        }
        report({latest->row, {id, static_cast<std::uint32_t>(end - latest->first)}});
      });
    }
  }

 private:
  [[nodiscard]] const Piece& first_to_bring(std::int64_t place) const {
    const auto from = std::ranges::upper_bound(pieces_, place - longest_, {}, &Piece::first);
    const auto to = std::ranges::upper_bound(pieces_, place, {}, &Piece::first);
    return *std::ranges::min_element(from, to, {}, [place](const Piece& piece) {
      return piece.end() > place ? piece.row : ~RowIndex{0};
    });
  }

  std::span<const Piece> pieces_;
  std::string text_;
  std::int64_t longest_ = 0;
};

/// Takes the first run off `pieces`, which are in the order of their first bytes.
Run take_run(std::span<const Piece>& pieces) {
  std::size_t count = 0;
  std::int64_t end = pieces.front().end();
  for (; count < pieces.size() && pieces[count].first <= end; ++count) {
    end = std::max(end, pieces[count].end());
  }
  const auto taken = pieces.first(count);
  pieces = pieces.subspan(count);
  return {taken, end};
}

}  // namespace

void search_naively(std::span<const Packet> packets, const Signatures& signatures,
                    const Reporter& report) {
  const Candidates candidates(signatures);
  for (TcpFlow& flow : tcp_flows(packets)) {
    if (!flow.proof) continue;
    const Piece proof = *flow.proof;
    for (std::vector<Piece>& pieces : flow.directions) {
      std::ranges::sort(pieces, {}, &Piece::first);
      for (std::span<const Piece> rest = pieces; !rest.empty();) {
        take_run(rest).search(signatures, candidates, proof, report);
      }
    }
  }
}

}  // namespace headrace::detail
