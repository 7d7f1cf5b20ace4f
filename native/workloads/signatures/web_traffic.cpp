#include "signatures/web_traffic.hpp"

#include <algorithm>
#include <random>
#include <string>
#include <utility>

#include "signatures/filler.hpp"

namespace headrace::detail {
namespace {

constexpr std::size_t kOpenConnections = 128;
constexpr std::uint64_t kPacketsPerPlant = 16;

/// One packet of a connection.
struct Step {
  Party from;
  std::uint8_t flags = kTcpAck;
  std::string payload{};
  std::vector<Match> planted{};
};

Party other_than(Party side) { return side == Party::client ? Party::server : Party::client; }

/// Writes the packets of one connection.
class Script {
 public:
  Script(const Signatures& signatures, bool is_http, std::mt19937_64& random)
      : signatures_(signatures), is_http_(is_http), random_(random) {
    steps.push_back({Party::client, kTcpSyn});
    steps.push_back({Party::server, kTcpSyn | kTcpAck});
    steps.push_back({Party::client});
    if (is_http) {
      for (auto left = 1 + random() % 3; left != 0; --left) add_exchange();
    } else {
      add_message(Party::server, "SSH-2.0-server\r\n", "");
      add_message(Party::client, "SSH-2.0-client\r\n", random_bytes(body_size(), random));
    }
    steps.push_back({Party::client, kTcpFin | kTcpAck});
    steps.push_back({Party::server, kTcpFin | kTcpAck});
    steps.push_back({Party::client});
  }

  std::vector<Step> steps;

 private:
  /// From half a kilobyte to 64, the small ones more often.
  std::size_t body_size() {
    const std::size_t least = std::size_t{512} << random_() % 7;
    return least + random_() % least;
  }

  static std::string headers_of(const std::string& body, bool is_page) {
    return std::string("Content-Type: ") + (is_page ? "text/html" : "application/octet-stream") +
           "\r\nContent-Length: " + std::to_string(body.size()) + "\r\n\r\n";
  }

  void add_exchange() {
    const bool uploads = random_() % 8 == 0;
    std::string request = uploads ? "POST /" : "GET /";
    request += random_name(4 + random_() % 40, random_);
    request +=
        " HTTP/1.1\r\nHost: www.example.com\r\nUser-Agent: Mozilla/5.0 (X11; Linux x86_64)\r\n"
        "Accept: */*\r\nAccept-Language: en\r\nConnection: keep-alive\r\nCookie: id=";
    request += random_name(32, random_) + "\r\n";
    const std::string upload = random_bytes(uploads ? body_size() : 0, random_);
    add_message(Party::client, request + (uploads ? headers_of(upload, false) : "\r\n"), upload);

    const bool is_page = random_() % 2 == 0;
    const std::string body = (is_page ? random_page : random_bytes)(body_size(), random_);
    const std::string status = "HTTP/1.1 200 OK\r\nCache-Control: max-age=3600\r\n";
    add_message(Party::server, status + headers_of(body, is_page), body);
  }

  void add_message(Party from, const std::string& head, const std::string& body) {
    std::string message = head + body;
    const std::vector<Match> planted = plant_in(message, head.size());
    auto next = planted.begin();
    for (std::size_t first = 0; first < message.size(); first += kFullPayload) {
      Step step{from, kTcpAck, message.substr(first, kFullPayload)};
      for (; next != planted.end() && next->end <= first + kFullPayload; ++next) {
        step.planted.push_back({next->signature, static_cast<std::uint32_t>(next->end - first)});
      }
      steps.push_back(std::move(step));
      if (first / kFullPayload % 2 == 1) steps.push_back({other_than(from)});
    }
  }

  /// Leaves the bytes before `free` alone. The ends of the matches count from the message's start.
  std::vector<Match> plant_in(std::string& message, std::size_t free) {
    std::vector<Match> planted;
    for (std::size_t first = 0; first < message.size(); first += kFullPayload) {
      if (random_() % kPacketsPerPlant != 0) continue;
      const auto id = static_cast<std::uint32_t>(random_() % signatures_.size());
      std::string bytes = signatures_[id];
      const bool straddles = random_() % 2 == 0;
      const bool misses = random_() % 2 == 0;
      const std::uint64_t place = random_();
      const std::size_t end =
          first + 1 + (straddles ? kFullPayload + place % bytes.size() : place % kFullPayload);
      if (end < free + bytes.size() || end > message.size()) continue;
      if (misses) bytes[bytes.size() - 1 - (place >> 32) % (1 + bytes.size() / 4)] ^= 1;
      message.replace(end - bytes.size(), bytes.size(), bytes);
      if (is_http_ && !misses) planted.push_back({id, static_cast<std::uint32_t>(end)});
      free = end;
    }
    return planted;
  }

  const Signatures& signatures_;
  bool is_http_;
  std::mt19937_64& random_;
};

}  // namespace

WebTraffic generate_web_traffic(const Signatures& signatures, std::size_t connections,
                                std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<Connection> ends;
  std::vector<std::vector<Step>> scripts;
  std::vector<std::size_t> lengths;
  for (std::uint32_t number = 0; number < connections; ++number) {
    const bool is_http = number % 16 != 15;
    ends.push_back(Connection::numbered(number, Transport::tcp, is_http ? 80 : 22, random));
    scripts.push_back(Script(signatures, is_http, random).steps);
    lengths.push_back(scripts.back().size());
  }

  WebTraffic traffic;
  std::vector<std::size_t> done(connections);
  for (const std::uint32_t number : interleave(lengths, kOpenConnections, random)) {
    const Step step = std::move(scripts[number][done[number]++]);
    const auto row = static_cast<RowIndex>(traffic.frames.sizes.size());
    for (const Match match : step.planted) traffic.planted.push_back({row, match});
    ends[number].send(traffic.frames, step.from, bytes_of(step.payload), step.flags);
  }
  std::ranges::sort(traffic.planted);
  return traffic;
}

}  // namespace headrace::detail
