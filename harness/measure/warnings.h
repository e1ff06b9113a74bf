/* Warnings that only help to read a result. What bears on trust in a figure is a caveat instead. */
#pragma once

#include "measure/session.h"

/* Before anything of ours is attached. */
void warn_before(struct session *session);
/* Once the estimates are made. */
void warn_after(struct session *session);
