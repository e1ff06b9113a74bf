/* The signs that a measurement is suspect. Each becomes a warning in the result. */
#pragma once

#include "measure/session.h"

/* Before anything of ours is attached. */
void warn_before(struct session *session);
/* Once the estimates are made. */
void warn_after(struct session *session);
