// A program's own cache of binaries hides its sources from us. Most such caches are keyed on the
// driver's version, so a mark on the version gives the program a second set of entries, which is
// filled while we watch. The entries that it had stay as they are.
#pragma once

#include <string_view>

#include "chain/hooks.hpp"

namespace interposer {

/// The handler of the recorder. It also notes which programs have their binaries saved.
void mark_driver_version(Hooks& hooks);

/// Whether a recording on this machine saw the binary of this program saved under the mark.
bool was_saved_under_mark(std::string_view program_key);

/// The mark alone, for `tunesmith run`.
void add_version_mark(Hooks& hooks);

}  // namespace interposer
