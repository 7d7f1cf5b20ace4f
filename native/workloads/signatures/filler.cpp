#include "signatures/filler.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace headrace::detail {
namespace {

/// Each * stands for a name, and each ~ for a sentence.
constexpr auto kMarkup = std::to_array<std::string_view>({
    "<p>~ ~ ~</p>\n",
    "<p class=\"*\">~ <em>~</em> ~</p>\n",
    "<h2 id=\"*\">~</h2>\n",
    "<li><a href=\"/*/*.html\">~</a></li>\n",
    "<div class=\"* *\"><span>~</span></div>\n",
    "<img src=\"/images/*.jpg\" alt=\"~\" loading=\"lazy\">\n",
    "<tr><td>*</td><td>~</td></tr>\n",
    "<script>function *(e) { return document.getElementById(\"*\").value; }</script>\n",
});

constexpr auto kWords = std::to_array<std::string_view>(
    {"the",   "of",    "and",   "to",     "in",     "is",     "for",     "with",
     "that",  "from",  "your",  "new",    "more",   "about",  "price",   "order",
     "today", "water", "river", "market", "search", "report", "account", "weather"});

void add_sentence(std::string& page, std::mt19937_64& random) {
  for (auto words = 3 + random() % 10; words != 0; --words) {
    page += kWords[random() % kWords.size()];
    page += words == 1 ? '.' : ' ';
  }
}

}  // namespace

std::string random_bytes(std::size_t size, std::mt19937_64& random) {
  std::string bytes(size, '\0');
  for (std::size_t first = 0; first < size; first += sizeof(std::uint64_t)) {
    const std::uint64_t word = random();
    std::memcpy(&bytes[first], &word, std::min(sizeof word, size - first));
  }
  return bytes;
}

std::string random_name(std::size_t size, std::mt19937_64& random) {
  constexpr std::string_view kCharacters = "abcdefghijklmnopqrstuvwxyz0123456789";
  std::string name(size, '\0');
  for (char& character : name) character = kCharacters[random() % kCharacters.size()];
  return name;
}

std::string random_page(std::size_t size, std::mt19937_64& random) {
  std::string page = "<!DOCTYPE html>\n<html><body>\n";
  while (page.size() < size) {
    for (const char character : kMarkup[random() % kMarkup.size()]) {
      if (character == '*') {
        page += random_name(4 + random() % 8, random);
      } else if (character == '~') {
        add_sentence(page, random);
      } else {
        page += character;
      }
    }
  }
  page.resize(size);
  return page;
}

}  // namespace headrace::detail
