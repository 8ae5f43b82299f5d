#include "driver/machine.h"

#include <sstream>

namespace simulator {

std::string Machine::describe() const {
  std::ostringstream text;
  text << model->target << ' ' << cards << ' ' << computeUnits << ' ' << mebibytes << ' '
       << interface << ' ' << hasPeers << ' ' << isPermitted;
  return text.str();
}

Machine Machine::describedBy(const std::string& description) {
  Machine machine;
  std::string target;
  std::istringstream(description) >> target >> machine.cards >> machine.computeUnits >>
      machine.mebibytes >> machine.interface >> machine.hasPeers >> machine.isPermitted;
  machine.model = findModel(target);
  return machine;
}

}  // namespace simulator
