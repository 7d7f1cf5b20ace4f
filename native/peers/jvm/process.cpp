#include "jvm/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>
#include <stdexcept>
#include <string_view>
#include <system_error>
#include <utility>

namespace headrace::detail::jvm {
namespace {

constexpr int kPipeBytes = 1 << 20;
constexpr std::size_t kWordBytes = sizeof(std::int64_t);
constexpr std::size_t kHeaderWords = 2;

template <class Number>
Number checked(Number result) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), "cannot set up the JVM");
  return result;
}

std::string path_of(int descriptor) { return "/proc/self/fd/" + std::to_string(descriptor); }

/// All but the variables that would add options, which no result would show.
std::vector<char*> environment() {
  std::vector<char*> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name(*entry, std::strcspn(*entry, "="));
    if (name != "JAVA_TOOL_OPTIONS" && name != "JDK_JAVA_OPTIONS" && name != "_JAVA_OPTIONS") {
      kept.push_back(*entry);
    }
  }
  kept.push_back(nullptr);
  return kept;
}

}  // namespace

Descriptor::Descriptor(int number) : number_(checked(number)) {}
Descriptor::~Descriptor() { close(number_); }

Input::Input() : file_(memfd_create("input", MFD_CLOEXEC)) {}

std::string Input::add(std::span<const std::byte> bytes) {
  const std::string place = std::to_string(size_) + "," + std::to_string(bytes.size());
  for (std::size_t done = 0; done < bytes.size();) {
    done += static_cast<std::size_t>(checked(
        pwrite(file_.get(), &bytes[done], bytes.size() - done, static_cast<off_t>(size_ + done))));
  }
  size_ += (bytes.size() + kWordBytes - 1) / kWordBytes * kWordBytes;
  checked(ftruncate(file_.get(), static_cast<off_t>(size_)));
  return place;
}

/// Orders go over a socket, so that a dead JVM raises no SIGPIPE. Messages come over a pipe, which
/// Java can open by its name.
struct Process::Ends {
  Ends() {
    checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, orders.data()));
    checked(pipe2(messages.data(), O_CLOEXEC));
    fcntl(messages[0], F_SETPIPE_SZ, kPipeBytes);
  }

  std::array<int, 2> orders{};  // ours, and the JVM's
  std::array<int, 2> messages{};
};

Process::Process(std::vector<std::string> command, const std::string& folder, const Input& input)
    : Process(Ends(), std::move(command), folder, input) {}

Process::Process(const Ends& ends, std::vector<std::string> command, const std::string& folder,
                 const Input& input)
    : orders_(ends.orders[0]),
      messages_(ends.messages[0]),
      log_(memfd_create("log", MFD_CLOEXEC)),
      buffer_(kPipeBytes / kWordBytes) {
  const Descriptor orders(ends.orders[1]);
  const Descriptor messages(ends.messages[1]);
  command.push_back("input=" + path_of(input.descriptor()));
  command.push_back("messages=" + path_of(messages.get()));
  std::vector<char*> arguments;
  arguments.reserve(command.size() + 1);
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, orders.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, log_.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, log_.get(), STDERR_FILENO);
  for (const int inherited : {input.descriptor(), messages.get()}) {
    posix_spawn_file_actions_adddup2(&actions, inherited, inherited);
  }
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  const int error =
      posix_spawn(&id_, arguments[0], &actions, nullptr, arguments.data(), environment().data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start the JVM");
}

Process::~Process() {
  if (id_ == 0) return;
  kill(id_, SIGKILL);
  waitpid(id_, nullptr, 0);
}

void Process::send(const std::string& line) {
  if (::send(orders_.get(), line.data(), line.size(), MSG_NOSIGNAL) != std::ssize(line)) {
    throw_last_words();
  }
}

bool Process::has_message_by(Nanos deadline) {
  const auto milliseconds = static_cast<int>(std::max<Nanos>(deadline - now(), 0) / kMillisecond);
  pollfd pipe{.fd = messages_.get(), .events = POLLIN, .revents = 0};
  return bytes_ > next_word_ * kWordBytes || poll(&pipe, 1, milliseconds + 1) > 0;
}

Message Process::receive() {
  buffer_at_least(kHeaderWords);
  const auto size = kHeaderWords + static_cast<std::size_t>(buffer_[next_word_ + 1]);
  buffer_at_least(size);
  const auto all = std::span(buffer_).subspan(next_word_, size);
  next_word_ += size;
  return {.kind = static_cast<Message::Kind>(all[0]), .words = all.subspan(kHeaderWords)};
}

void Process::buffer_at_least(std::size_t words) {
  if (bytes_ >= (next_word_ + words) * kWordBytes) return;
  bytes_ -= next_word_ * kWordBytes;
  std::memmove(buffer_.data(), buffer_.data() + std::exchange(next_word_, 0), bytes_);
  if (buffer_.size() < words) buffer_.resize(words);
  while (bytes_ < words * kWordBytes) {
    const auto room = std::as_writable_bytes(std::span(buffer_)).subspan(bytes_);
    const ssize_t count = read(messages_.get(), room.data(), room.size());
    if (count > 0) {
      bytes_ += static_cast<std::size_t>(count);
    } else if (count == 0 || errno != EINTR) {
      throw_last_words();
    }
  }
}

void Process::throw_last_words() {
  int status = 0;
  waitpid(std::exchange(id_, 0), &status, 0);
  if (WIFSIGNALED(status)) {
    throw std::runtime_error("the JVM was killed by signal " + std::to_string(WTERMSIG(status)));
  }
  std::ifstream log(path_of(log_.get()));
  std::string last;
  for (std::string line; std::getline(log, line);) {
    // The frames of a stack trace are indented.
    if (!line.empty() && line.front() != '\t') last = line;
  }
  throw std::runtime_error("the JVM exited with status " + std::to_string(WEXITSTATUS(status)) +
                           (last.empty() ? "" : ": " + last));
}

}  // namespace headrace::detail::jvm
