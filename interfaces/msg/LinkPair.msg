# Two links. A link of a body other than the robot is written body/link.
string first
string second
