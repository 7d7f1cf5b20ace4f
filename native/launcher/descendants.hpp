#pragma once

namespace headrace::launcher {

// Kills and reaps every descendant of this process, which must be a subreaper.
void kill_descendants();

}  // namespace headrace::launcher
