/* Drops the bulk of a result's text, which is many times quicker than parsing it. Private to this
 * folder. */
#pragma once

#include "base/file.h"

/* In place: the amounts and samples behind the figures become null. The rest is left as it is. */
void skim_result(struct bytes *text);
