import sys

from support import ROOT

# The runners are not installed; users start them from the checkout's root.
sys.path.append(str(ROOT))
