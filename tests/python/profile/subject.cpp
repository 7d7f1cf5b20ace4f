// A program whose calls, allocations and system calls are known: subject ROUNDS [crash|hang]

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <thread>
#include <vector>

void* volatile kept;

[[gnu::noinline]] void allocate_tiny() {
  for (int count = 0; count < 100; ++count) {
    auto* block = new char[8];
    kept = block;
    delete[] block;
  }
}

[[gnu::noinline]] void allocate_around_a_bound() {
  for (const std::size_t size : {1024, 1025}) {
    kept = std::malloc(size);
    std::free(kept);
  }
}

[[gnu::noinline]] void allocate_in_vector() {
  std::vector<char> bytes;
  bytes.resize(40);
  kept = bytes.data();
}

[[gnu::noinline]] void outer(int rounds) {
  for (int round = 0; round < rounds; ++round) {
    allocate_tiny();
    allocate_around_a_bound();
    allocate_in_vector();
  }
  kept = nullptr;  // No tail call, so this frame stays on the stack.
}

int main(int argc, char** argv) {
  std::thread(outer, std::atoi(argv[1])).join();
  for (int count = 0; count < 7; ++count) getppid();
  for (int count = 0; count < 3; ++count) fsync(-1);
  if (argc > 2) std::raise(argv[2][0] == 'c' ? SIGSEGV : SIGSTOP);
}
