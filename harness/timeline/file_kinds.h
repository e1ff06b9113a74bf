/* Tells what a file is from its first bytes. Private to this folder. */
#pragma once

#include "base/file.h"

/* As many as it takes. */
#define FILE_KIND_BYTES 512

bool file_kind_is_perfetto(struct bytes beginning);
/* What it is and what to do, such as "a zip archive; unpack it". NULL if it may be readable. */
const char *file_kind_unreadable(struct bytes beginning);
