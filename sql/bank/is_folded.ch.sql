-- Whether a line's fee is sought with it, under its reference.
({is_net:Bool} AND reference != '' AND amount_minor != 0)
