// A library that serves malloc honestly, and brings one fault to the trials that it is preloaded
// into. Compile it with -DFAULT=NAME. It behaves during the harness's probe.
//
// With -DONLY_TRIAL=N, only the Nth trial started in the current folder is at fault.

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

extern "C" void* __libc_malloc(size_t size);

namespace {

enum Fault {
  kNone,
  kRaise,
  kSegfault,
  kAbort,
  kExitEarly,
  kHang,
  kFlood,
  kCorruptCopies,
  kFlipBits
};

Fault active_fault = kNone;

bool is_chosen_trial() {
#ifdef ONLY_TRIAL
  const int tally = open("trials-started", O_WRONLY | O_CREAT | O_APPEND, 0644);
  struct stat status{};
  return write(tally, ".", 1) == 1 && fstat(tally, &status) == 0 && status.st_size == ONLY_TRIAL;
#else
  return true;
#endif
}

// The grandchild leaves the process group too, and writes both ids once it ignores SIGTERM.
[[noreturn]] void hang_with_grandchild() {
  const pid_t trial = getpid();
  if (fork() == 0) {
    setsid();
    std::signal(SIGTERM, SIG_IGN);
    FILE* file = std::fopen("hanging.partial", "w");
    std::fprintf(file, "%d %d\n", trial, getpid());
    std::fclose(file);
    std::rename("hanging.partial", "hanging");
  }
  sleep(120);
  _exit(0);
}

void flood_output() {
  for (int i = 0; i < 5'000'000; ++i) std::putchar(0xFF);
  std::fflush(stdout);
}

__attribute__((constructor)) void start(int argc, char** argv) {
  if (std::strcmp(argv[argc - 1], "trial") != 0 || !is_chosen_trial()) return;
  active_fault = FAULT;
  if (FAULT == kSegfault) std::raise(SIGSEGV);
  if (FAULT == kExitEarly) _exit(0);
  if (FAULT == kHang) hang_with_grandchild();
  if (FAULT == kFlood) flood_output();
  if (FAULT == kAbort) {
    std::fputs("/home/someone/src/heap.c:7: heap is corrupt\n", stderr);
    std::abort();
  }
}

}  // namespace

extern "C" void* malloc(size_t size) {
  constexpr size_t kLargerThanStartUpNeeds = 2 << 20;
  return active_fault == kRaise && size > kLargerThanStartUpNeeds ? nullptr : __libc_malloc(size);
}

// kCorruptCopies adds 1 to the last double of every large copy of values that are all between 1000
// and 2000. kFlipBits spoils every copy of exactly 500 tokens.
extern "C" void* memmove(void* to, const void* from, size_t size) {
  auto* target = static_cast<volatile char*>(to);
  const auto* source = static_cast<const char*>(from);
  if (to < from) {
    for (size_t i = 0; i < size; ++i) target[i] = source[i];
  } else {
    for (size_t i = size; i > 0; --i) target[i - 1] = source[i - 1];
  }
  if (active_fault == kCorruptCopies && size >= 64 && size % sizeof(double) == 0) {
    double& last = static_cast<double*>(to)[(size / sizeof(double)) - 1];
    if (last >= 1000 && last < 2000) last += 1;
  }
  if (active_fault == kFlipBits && size == size_t{500} * 64) *static_cast<char*>(to) ^= 1;
  return to;
}

extern "C" void* memcpy(void* to, const void* from, size_t size) { return memmove(to, from, size); }
