#include "signatures/automaton.hpp"
#include "signatures/matcher.hpp"
#include "signatures/start_filter.hpp"

namespace headrace::detail {
namespace {

class AhoCorasickScanner final : public Scanner {
 public:
  AhoCorasickScanner(const Automaton& automaton, const StartFilter& filter)
      : automaton_(automaton), filter_(filter) {}

  void scan(std::size_t stream, std::string_view piece, std::vector<Match>& found) override {
    if (stream >= states_.size()) states_.resize(stream + 1, Automaton::kRoot);
    Automaton::State state = states_[stream];
    // The automaton must follow whatever starts before this; the filter may judge the rest.
    std::size_t suspect_until = 0;
    for (std::size_t at = 0; at < piece.size();) {
      const std::size_t depth = automaton_.depth(state);
      if (at >= suspect_until + depth && depth < filter_.reach()) {
        // Those bytes are too few to hold a signature, so reading them again repeats no match.
        at = filter_.skip(piece, at - depth);
        state = Automaton::kRoot;
        suspect_until = at + filter_.reach() < piece.size() ? at + filter_.stride() : piece.size();
      }
      state = automaton_.next(state, static_cast<std::uint8_t>(piece[at++]));
      automaton_.add_matches(state, at, found);
    }
    states_[stream] = state;
  }

  void restart(std::size_t stream) override {
    if (stream < states_.size()) states_[stream] = Automaton::kRoot;
  }

 private:
  const Automaton& automaton_;
  const StartFilter& filter_;
  std::vector<Automaton::State> states_;
};

class AhoCorasick final : public Matcher {
 public:
  explicit AhoCorasick(const Signatures& signatures)
      : automaton_(signatures), filter_(signatures) {}

  [[nodiscard]] std::unique_ptr<Scanner> make_scanner() const override {
    return std::make_unique<AhoCorasickScanner>(automaton_, filter_);
  }

 private:
  Automaton automaton_;
  StartFilter filter_;
};

}  // namespace

std::unique_ptr<Matcher> make_aho_corasick(const Signatures& signatures) {
  return std::make_unique<AhoCorasick>(signatures);
}

}  // namespace headrace::detail
