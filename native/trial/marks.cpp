#include "trial/marks.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <cstdlib>

void headrace_mark(std::size_t number) {
  void* volatile block = std::malloc(number);  // volatile, or the pair would be optimised away
  std::free(block);
  syscall(SYS_write, -1L, nullptr, number);
}
