// Compiles only where the target's include directories and definitions have arrived whole.
#pragma once

inline constexpr int kStep = STEP;
static_assert(sizeof(MOTTO) == sizeof("two words"));
