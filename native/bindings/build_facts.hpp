#pragma once

// Defined in a file of their own, so that a new commit recompiles next to nothing.

namespace headrace::detail {

extern const char* const kCompiler;
extern const char* const kCommit;
extern const char* const kBuildType;

}  // namespace headrace::detail
