SELECT name FROM system.tables WHERE database = 'finance' AND startsWith(name, {prefix:String})
