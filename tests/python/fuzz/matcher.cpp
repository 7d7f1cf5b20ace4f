// A packed list of signatures, and a text that the automaton must search as a naive loop does.

#include "signatures/matcher.hpp"

#include <algorithm>
#include <cstdlib>
#include <stdexcept>

#include "packets/packet.hpp"
#include "signatures/signature_list.hpp"

using namespace headrace::detail;

namespace {

std::vector<Match> naive_matches(const Signatures& signatures, std::string_view text) {
  std::vector<Match> found;
  for (std::uint32_t signature = 0; signature < signatures.size(); ++signature) {
    for (std::uint32_t end = 1; end <= text.size(); ++end) {
      if (text.substr(0, end).ends_with(signatures[signature])) found.push_back({signature, end});
    }
  }
  return found;
}

std::vector<Match> matches_in_pieces(Scanner& scanner, std::string_view text, std::uint32_t piece) {
  std::vector<Match> found;
  for (std::uint32_t start = 0; start < text.size(); start += piece) {
    // A copy, so that ASan sees a read beyond the piece.
    const std::string_view bytes = text.substr(start, piece);
    const std::vector<char> copy(bytes.begin(), bytes.end());
    std::vector<Match> own;
    scanner.scan(0, {copy.data(), copy.size()}, own);
    for (const Match match : own) found.push_back({match.signature, start + match.end});
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace

// The size of a piece, the size of the list, the list, and the text.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 2 || data[1] > size - 2) return 0;
  const Bytes rest(data + 2, size - 2);
  Signatures signatures;
  try {
    signatures = unpack_signatures(rest.first(data[1]));
  } catch (const std::invalid_argument&) {
    return 0;
  }
  const std::string_view text = text_of(rest.subspan(data[1]));
  const auto matcher = make_aho_corasick(signatures);
  const auto found = matches_in_pieces(*matcher->make_scanner(), text, data[0] + 1U);
  if (found != naive_matches(signatures, text)) std::abort();
  return 0;
}
