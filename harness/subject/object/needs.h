/* What an object needs that this build's libbpf does not do. */
#pragma once

#include "base/file.h"

/* After libbpf has failed on the object: if such a need is the likely cause, says that in its
 * place. */
void needs_explain(struct bytes image, struct error *err);
