#pragma once

#include "firstk/cluster.h"
#include "firstk/predict.h"
#include "firstk/worker.h"
