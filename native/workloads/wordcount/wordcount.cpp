#include <algorithm>
#include <array>
#include <cstdint>
#include <functional>
#include <headrace/application.hpp>
#include <locale>
#include <map>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace headrace::wordcount {
namespace {

constexpr std::size_t kWordsInLine = 10;
constexpr std::size_t kReferenceLines = 10'000;

struct WordCount {
  Text word;
  std::int64_t count;
};

/// The rank in the first half of the alphabet, which keeps words apart and common ones short, and
/// then 1 to 6 letters of the second half.
void append_word(std::string& line, std::uint32_t rank) {
  constexpr std::uint32_t kLetters = 13;
  for (std::uint32_t rest = rank; rest != 0; rest /= kLetters)
    line += static_cast<char>('a' + (rest % kLetters));
  std::uint64_t chance = ((rank + 1) * 0x9E3779B97F4A7C15) >> 32;
  for (std::uint64_t left = 1 + (chance % 6); left != 0; --left, chance /= kLetters)
    line += static_cast<char>('n' + (chance % kLetters));
}

std::vector<std::string> generate_lines(const Application& app) {
  const std::vector<std::uint32_t> ranks = app.draw_keys();
  std::vector<std::string> lines(ranks.size() / kWordsInLine);
  std::string line;
  for (std::size_t row = 0; row < lines.size(); ++row) {
    line.clear();
    for (std::size_t word = 0; word < kWordsInLine; ++word) {
      if (word != 0) line += ' ';
      append_word(line, ranks[(row * kWordsInLine) + word]);
    }
    lines[row] = line;
  }
  return lines;
}

/// A loop that stopped at each word's end would miss a branch there. So this first notes where
/// spaces and words meet, with no branch, for a piece of the line at a time.
void split_line(std::string_view line, Sender<Text>& words) {
  static constexpr auto kIsInWord = [] {
    std::array<std::uint8_t, 256> table{};
    table.fill(1);
    for (const unsigned char space : std::string_view(" \t\n\v\f\r")) table[space] = 0;
    return table;
  }();
  constexpr std::size_t kPiece = 128;
  std::array<std::size_t, kPiece + 2> bounds;
  std::size_t count = 0;
  std::size_t was_in_word = 0;
  for (std::size_t at = 0; at < line.size();) {
    for (const std::size_t end = std::min(at + kPiece, line.size()); at < end; ++at) {
      const std::size_t is_in_word = kIsInWord[static_cast<unsigned char>(line[at])];
      bounds[count] = at;
      count += is_in_word ^ std::exchange(was_in_word, is_in_word);
    }
    if (at == line.size() && was_in_word != 0) bounds[count++] = at;
    for (std::size_t next = 1; next < count; next += 2) {
      words.send(
          Text(std::string_view(line.data() + bounds[next - 1], line.data() + bounds[next])));
    }
    if (count % 2 != 0) bounds[0] = bounds[count - 1];  // of a word that goes on
    count %= 2;
  }
}

void count_words_naively(std::span<const std::string> lines, Expected<WordCount>& expected) {
  std::map<std::string, std::int64_t> counts;
  for (const std::string& line : lines) {
    std::istringstream words(line);
    words.imbue(std::locale::classic());
    for (std::string word; words >> word;) expected.add({Text(word), ++counts[word]});
  }
}

void build(Application& app) {
  const auto line_of = [](const Row& row) { return std::string(row.text(0)); };
  const auto counts =
      app.source(app.has_file() ? app.read(line_of) : generate_lines(app))
          .flat_map([](const std::string& line, Sender<Text>& out) { split_line(line, out); })
          .named("split")
          .key_by(std::identity{})
          .process([](std::int64_t& count, const Text& word, Sender<WordCount>& out) {
            out.send({word, ++count});
          })
          .named("count");
  app.deals_in_turn();
  app.output(counts, {{"word", &WordCount::word}, {"count", &WordCount::count}});
  app.reference(count_words_naively, kReferenceLines);
  app.saves<std::string>("line", {{"text", std::identity{}}});
}

}  // namespace

HEADRACE_WORKLOAD(wordcount) {
  part.description = "Splits lines of text into words, and gives each word with its count so far.";
  part.builds(build);
  part.reads_lines();
  part.trait("counts", "lines");
  part.default_for("keys", 10'000);
  part.default_for("skew", 1);
}

}  // namespace headrace::wordcount
