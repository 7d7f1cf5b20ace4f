#include "build_facts.hpp"

namespace headrace::detail {

const char* const kCompiler = HEADRACE_COMPILER;
const char* const kCommit = HEADRACE_COMMIT;
const char* const kBuildType = HEADRACE_BUILD_TYPE;

}  // namespace headrace::detail
