#pragma once

#include "firstk/cluster.h"
#include "firstk/worker.h"
