// Hyperscan, or its fork Vectorscan, loaded at run time so that no build depends on it.

#include <dlfcn.h>

#include <numeric>
#include <stdexcept>

#include "signatures/matcher.hpp"

namespace headrace::detail {
namespace {

constexpr const char* kLibrary = "libhs.so.5";
constexpr unsigned kStreamingMode = 2;

struct CompileError {
  const char* message;
  int expression;
};

using OnMatch = int (*)(unsigned id, unsigned long long from, unsigned long long to, unsigned flags,
                        void* context);

/// The library's functions. Its databases, scratch spaces and streams are opaque.
struct Library {
  Library() {
    handle = dlopen(kLibrary, RTLD_NOW | RTLD_LOCAL);
    if (handle == nullptr) {
      obstacle = dlerror();
      return;
    }
    find("hs_valid_platform", valid_platform);
    find("hs_compile_multi", compile_multi);
    find("hs_free_compile_error", free_compile_error);
    find("hs_free_database", free_database);
    find("hs_alloc_scratch", alloc_scratch);
    find("hs_free_scratch", free_scratch);
    find("hs_open_stream", open_stream);
    find("hs_scan_stream", scan_stream);
    find("hs_reset_stream", reset_stream);
    find("hs_close_stream", close_stream);
    if (obstacle.empty() && valid_platform() != 0) {
      obstacle = std::string(kLibrary) + " does not run on this processor";
    }
  }

  template <class Function>
  void find(const char* name, Function*& function) {
    function = reinterpret_cast<Function*>(dlsym(handle, name));
    if (function == nullptr && obstacle.empty())
      obstacle = std::string(kLibrary) + " lacks " + name;
  }

  void* handle;
  std::string obstacle;
  int (*valid_platform)() = nullptr;
  int (*compile_multi)(const char* const* expressions, const unsigned* flags, const unsigned* ids,
                       unsigned count, unsigned mode, const void* platform, void** database,
                       CompileError** error) = nullptr;
  int (*free_compile_error)(CompileError* error) = nullptr;
  int (*free_database)(void* database) = nullptr;
  int (*alloc_scratch)(const void* database, void** scratch) = nullptr;
  int (*free_scratch)(void* scratch) = nullptr;
  int (*open_stream)(const void* database, unsigned flags, void** stream) = nullptr;
  int (*scan_stream)(void* stream, const char* bytes, unsigned size, unsigned flags, void* scratch,
                     OnMatch on_match, void* context) = nullptr;
  int (*reset_stream)(void* stream, unsigned flags, void* scratch, OnMatch on_match,
                      void* context) = nullptr;
  int (*close_stream)(void* stream, void* scratch, OnMatch on_match, void* context) = nullptr;
};

const Library& library() {
  static const Library loaded;
  return loaded;
}

void require_success(int status) {
  if (status != 0)
    throw std::runtime_error("Hyperscan failed with error " + std::to_string(status));
}

/// Expressions serve every release; the interface for plain literals is younger.
std::string expression_of(std::string_view signature) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string expression;
  for (const char character : signature) {
    const auto byte = static_cast<std::uint8_t>(character);
    expression += {'\\', 'x', kDigits[byte / 16], kDigits[byte % 16]};
  }
  return expression;
}

class HyperscanScanner final : public Scanner {
 public:
  explicit HyperscanScanner(const void* database) : database_(database) {
    require_success(hs_.alloc_scratch(database, &scratch_));
  }
  HyperscanScanner(const HyperscanScanner&) = delete;
  HyperscanScanner& operator=(const HyperscanScanner&) = delete;

  ~HyperscanScanner() override {
    for (const Stream& stream : streams_) {
      if (stream.handle != nullptr) hs_.close_stream(stream.handle, nullptr, nullptr, nullptr);
    }
    hs_.free_scratch(scratch_);
  }

  void scan(std::size_t stream, std::string_view piece, std::vector<Match>& found) override {
    if (piece.empty()) return;
    if (stream >= streams_.size()) streams_.resize(stream + 1);
    auto& [handle, scanned] = streams_[stream];
    if (handle == nullptr) require_success(hs_.open_stream(database_, 0, &handle));
    Collector collector{found, scanned};
    require_success(hs_.scan_stream(handle, piece.data(), static_cast<unsigned>(piece.size()), 0,
                                    scratch_, add_match, &collector));
    scanned += piece.size();
  }

  void restart(std::size_t stream) override {
    if (stream >= streams_.size() || streams_[stream].scanned == 0) return;
    require_success(hs_.reset_stream(streams_[stream].handle, 0, nullptr, nullptr, nullptr));
    streams_[stream].scanned = 0;
  }

 private:
  struct Stream {
    void* handle = nullptr;
    std::uint64_t scanned = 0;
  };

  struct Collector {
    std::vector<Match>& found;
    std::uint64_t piece_start;
  };

  static int add_match(unsigned id, unsigned long long /*from*/, unsigned long long to,
                       unsigned /*flags*/, void* context) {
    const auto& [found, piece_start] = *static_cast<Collector*>(context);
    found.push_back({id, static_cast<std::uint32_t>(to - piece_start)});
    return 0;
  }

  const Library& hs_ = library();
  const void* database_;
  void* scratch_ = nullptr;
  std::vector<Stream> streams_;
};

class Hyperscan final : public Matcher {
 public:
  explicit Hyperscan(const Signatures& signatures) {
    std::vector<std::string> expressions(signatures.size());
    std::vector<const char*> texts(signatures.size());
    for (std::size_t id = 0; id < signatures.size(); ++id) {
      expressions[id] = expression_of(signatures[id]);
      texts[id] = expressions[id].c_str();
    }
    std::vector<unsigned> ids(signatures.size());
    std::iota(ids.begin(), ids.end(), 0);
    CompileError* error = nullptr;
    if (library().compile_multi(texts.data(), nullptr, ids.data(),
                                static_cast<unsigned>(ids.size()), kStreamingMode, nullptr,
                                &database_, &error) != 0) {
      const std::string reason = error->message;
      library().free_compile_error(error);
      throw std::runtime_error("Hyperscan refuses these signatures: " + reason);
    }
  }
  Hyperscan(const Hyperscan&) = delete;
  Hyperscan& operator=(const Hyperscan&) = delete;
  ~Hyperscan() override { library().free_database(database_); }

  [[nodiscard]] std::unique_ptr<Scanner> make_scanner() const override {
    return std::make_unique<HyperscanScanner>(database_);
  }

 private:
  void* database_ = nullptr;
};

}  // namespace

std::string hyperscan_obstacle() { return library().obstacle; }

std::unique_ptr<Matcher> make_hyperscan(const Signatures& signatures) {
  if (!library().obstacle.empty()) throw std::runtime_error(library().obstacle);
  return std::make_unique<Hyperscan>(signatures);
}

}  // namespace headrace::detail
