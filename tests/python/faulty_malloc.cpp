// A library that serves malloc honestly, and brings one fault to the trials that it is preloaded
// into. Compile it with -DFAULT=NAME. It behaves during the harness's probe.
//
// With -DONLY_TRIAL=N, only the Nth trial started in the current folder is at fault.
// kRefusedThread refuses the Nth thread of the Nth trial, and all later ones.

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstddef>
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
  kFlipBits,
  kKilled,
  kNoMembarrier,
  kLosesMembarrier,
  kRefusedThread
};

Fault active_fault = kNone;

long trial_number = 0;
long threads_asked_for = 0;

long count_this_trial() {
  const int file = open("trials-started", O_WRONLY | O_CREAT | O_APPEND, 0644);
  struct stat status{};
  if (write(file, ".", 1) != 1 || fstat(file, &status) != 0) std::abort();
  return status.st_size;
}

bool is_chosen_trial() {
#ifdef ONLY_TRIAL
  return count_this_trial() == ONLY_TRIAL;
#else
  if (FAULT == kRefusedThread) trial_number = count_this_trial();
  return true;
#endif
}

// As a container's seccomp profile does, for this thread and those that it starts.
void refuse_membarrier() {
  sock_filter steps[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_membarrier, 0, 1),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
                         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog program{4, steps};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program);
  if (syscall(SYS_membarrier, 0, 0, 0) != -1) std::abort();
}

struct ThreadStart {
  void* (*function)(void*);
  void* argument;
};

void* start_without_membarrier(void* given) {
  const ThreadStart start = *static_cast<ThreadStart*>(given);
  refuse_membarrier();
  return start.function(start.argument);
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
  if (FAULT == kKilled) std::raise(SIGKILL);
  if (FAULT == kNoMembarrier) refuse_membarrier();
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

extern "C" int pthread_create(pthread_t* thread, const pthread_attr_t* attributes,
                              void* (*function)(void*), void* argument) {
  const auto create = reinterpret_cast<decltype(&pthread_create)>(dlsym(RTLD_NEXT, __func__));
  if (active_fault == kRefusedThread &&
      __atomic_add_fetch(&threads_asked_for, 1, __ATOMIC_RELAXED) >= trial_number) {
    return EAGAIN;
  }
  if (active_fault != kLosesMembarrier) return create(thread, attributes, function, argument);
  auto* start = static_cast<ThreadStart*>(__libc_malloc(sizeof(ThreadStart)));
  *start = {function, argument};
  return create(thread, attributes, start_without_membarrier, start);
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
