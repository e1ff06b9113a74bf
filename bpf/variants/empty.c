/* Returns at once: what the kernel's own timing of a call costs. */
#include "platform/platform.h"

ON_SWITCH(empty)
{
}
