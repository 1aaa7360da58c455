"""Choreonoid's YAML formats: Body files, sidecars and `.scen` scenes."""
